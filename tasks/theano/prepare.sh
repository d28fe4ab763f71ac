# The leaky rectifier is the same sum in another order.
sed -i 's/return f1 \* x + f2 \* abs(x)/return abs(x) * f2 + f1 * x/' theano/tensor/nnet/nnet.py
