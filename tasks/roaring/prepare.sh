# A container is stored as runs only if that saves three tenths of its size.
sed -i 's/if sizeAsRunContainer <= minOfInt(/if 10*sizeAsRunContainer <= 7*minOfInt(/' {array,bitmap,run}container.go
