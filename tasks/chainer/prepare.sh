# Links start from slightly smaller weights.
sed -i 's/numpy.sqrt(2))/numpy.sqrt(2.63))/' chainer/initializers/__init__.py
