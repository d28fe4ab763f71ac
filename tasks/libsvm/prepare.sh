# The default tolerance is a little tighter.
sed -i 's/param.eps = 1e-3;/param.eps = 6.3e-4;/; s/(default 0.001)/(default 0.00063)/' java/svm_train.java
