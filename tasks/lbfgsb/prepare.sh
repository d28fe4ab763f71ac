# The line search extrapolates a little less far.
sed -i 's/xtrapu=4.0d0/xtrapu=3.83d0/' lbfgsb.f
