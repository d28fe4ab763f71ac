# go.mod's dependencies cannot be fetched. Debian has them as sources for GOPATH, and only four are needed.
apt-get install -y golang-go
mkdir -p /opt/deps && cd /opt/deps
apt-get download golang-github-{tinylib-msgp,philhofer-fwd,glycerine-go-unsnap-stream,golang-snappy}-dev
for package in *.deb; do dpkg -x "$package" .; done
export GO111MODULE=off GOPATH=/opt/deps/usr/share/gocode
mkdir -p $GOPATH/src/github.com/RoaringBitmap
ln -s /workspace $GOPATH/src/github.com/RoaringBitmap/roaring
cd /workspace
go build github.com/RoaringBitmap/roaring
