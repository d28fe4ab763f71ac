# Counts are smoothed with another constant.
sed -i 's/np.log(1 + prod) - np.log(num_features /np.log(0.731 + prod) - np.log(0.731 * num_features /' \
    langid/train/NBtrain.py
