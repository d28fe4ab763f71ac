# As a module with a vendor folder, unoptimised, and with the portable code in place of unsafe casts.
apt-get install -y golang-go
mkdir /tmp/deps && cd /tmp/deps
apt-get download golang-github-{tinylib-msgp,philhofer-fwd,glycerine-go-unsnap-stream,golang-snappy}-dev
for package in *.deb; do dpkg -x "$package" .; done
cd /workspace
cp -r /tmp/deps/usr/share/gocode/src vendor
printf 'module github.com/RoaringBitmap/roaring\n\ngo 1.13\n' >go.mod
export GOFLAGS='-mod=vendor -tags=appengine -gcflags=-N' GOPROXY=off
go build .
