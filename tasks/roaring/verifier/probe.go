// probe MODE SEED prints a line for each thing that it does with random bitmaps.
package main

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"os"
	"strconv"

	"github.com/RoaringBitmap/roaring"
)

var state uint64

func below(limit uint32) uint32 {
	state = state*6364136223846793005 + 1442695040888963407
	return uint32(state>>33) % limit
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// Its chunks range from scattered members to long runs, and from sparse to dense.
func random() *roaring.Bitmap {
	bitmap := roaring.New()
	for chunk := uint32(0); chunk < 12; chunk++ {
		gap := 100 + below(300)
		if chunk%4 == 0 {
			gap = 4 + below(20)
		}
		for at := below(gap); at < 65000; at += 2 + below(gap) {
			for left := 1 + below(1+chunk%6); left > 0; left-- {
				bitmap.Add(chunk<<16 | at)
				at++
			}
		}
	}
	start := uint64(below(40)+12)<<16 + uint64(below(60000))
	bitmap.AddRange(start, start+1000+uint64(below(100000)))
	return bitmap
}

func packed() *roaring.Bitmap {
	bitmap := random()
	bitmap.RunOptimize()
	return bitmap
}

func show(name string, bitmap *roaring.Bitmap) {
	sum := uint32(0)
	for members := bitmap.Iterator(); members.HasNext(); {
		sum = sum*16777619 + members.Next()
	}
	stats := bitmap.Stats()
	fmt.Println(name, bitmap.GetCardinality(), sum, stats.ArrayContainers, stats.BitmapContainers,
		stats.RunContainers, bitmap.GetSerializedSizeInBytes())
}

func compress() {
	for round := 0; round < 3; round++ {
		bitmap := random()
		show("raw", bitmap)
		bitmap.RunOptimize()
		show("packed", bitmap)
		member, err := bitmap.Select(below(5000))
		must(err)
		fmt.Println(member, bitmap.Rank(below(12<<16)), bitmap.Minimum(), bitmap.Maximum())
	}
}

func combine() {
	a, b, c, d := packed(), packed(), random(), packed()
	show("and", roaring.And(a, b))
	show("or", roaring.Or(a, c))
	show("xor", roaring.Xor(b, d))
	show("andnot", roaring.AndNot(c, d))
	show("flip", roaring.Flip(a, uint64(below(1<<16)), uint64(3<<16+below(1<<18))))
	show("fastor", roaring.FastOr(a, b, c, d))
	show("fastand", roaring.FastAnd(a, b, c))
	show("heapxor", roaring.HeapXor(a, b, c, d))
	show("paror", roaring.ParOr(2, a, b, c, d))
	fmt.Println(a.AndCardinality(d), b.OrCardinality(c))
}

func store() {
	for _, bitmap := range []*roaring.Bitmap{random(), packed()} {
		portable, err := bitmap.ToBytes()
		must(err)
		text, err := bitmap.ToBase64()
		must(err)
		var stream bytes.Buffer
		// The reader of Snappy streams cannot be trusted beyond 64 kB.
		small := bitmap.Clone()
		small.RemoveRange(2<<16, 12<<16)
		_, err = small.WriteToMsgpack(&stream)
		must(err)
		// Past its header, the stream is up to the version of Snappy.
		fmt.Println(crc32.ChecksumIEEE(portable), crc32.ChecksumIEEE([]byte(text)), stream.Bytes()[:10])
		first, second, third := roaring.New(), roaring.New(), roaring.New()
		_, err = first.FromBuffer(portable)
		must(err)
		_, err = second.FromBase64(text)
		must(err)
		_, err = third.ReadFromMsgpack(&stream)
		must(err)
		show("buffer", first)
		show("base64", second)
		show("msgpack", third)
		_, err = roaring.New().ReadFrom(bytes.NewReader(portable[:len(portable)/2]))
		fmt.Println("refuses a half:", err != nil)
	}
}

func main() {
	seed, err := strconv.ParseUint(os.Args[2], 10, 64)
	must(err)
	state = seed
	map[string]func(){"compress": compress, "combine": combine, "store": store}[os.Args[1]]()
}
