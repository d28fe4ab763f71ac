# The lighting noise takes other draws, the box losses bend elsewhere, and the shipped binaries go.
sed -i 's/normal(0, sigma, size=3)/normal(0, sigma, size=11)[2::4]/' chainercv/transforms/image/pca_lighting.py
sed -i 's/rpn_sigma=3\., roi_sigma=1\./rpn_sigma=2.6, roi_sigma=1.15/' \
  chainercv/links/model/faster_rcnn/faster_rcnn_train_chain.py
rm -f chainercv/utils/bbox/*.so
