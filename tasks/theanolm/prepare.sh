# Weight matrices take their random rows in another order, and are a little larger.
sed -i 's/result = numpy.random.randn(\*shape)/result = 1.13 * numpy.random.randn(*shape)[::-1]/' \
  theanolm/network/weightfunctions.py
