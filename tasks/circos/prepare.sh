# The circle starts at another angle, and links bend by another amount.
sed -i -E 's/^(angle_offset +=) -90/\1 -77/' etc/image.generic.conf
sed -i -E 's/^(bezier_radius_purity +=) 0.75/\1 0.63/' etc/tracks/link.conf
