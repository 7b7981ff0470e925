// A small program that profiles itself, for the fixtures in tests/fixtures/pprof.
// It has recursion, inlining, generics and labels.
package main

import (
	"context"
	"os"
	"runtime"
	"runtime/pprof"
	"sort"
)

type tree struct {
	left, right *tree
	fruit       []int
}

func ripen(seed int) int { return seed*1103515245 + 12345 }

func grow(depth, seed int) *tree {
	if depth == 0 {
		return nil
	}
	fruit := make([]int, 4+depth*8)
	for i := range fruit {
		seed = ripen(seed)
		fruit[i] = seed >> 16
	}
	return &tree{grow(depth-1, seed), grow(depth-1, seed+1), fruit}
}

func harvest[T any](t *tree, basket T, pick func(T, []int) T) T {
	if t == nil {
		return basket
	}
	return harvest(t.right, pick(harvest(t.left, basket, pick), t.fruit), pick)
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func create(path string) *os.File {
	file, err := os.Create(path)
	check(err)
	return file
}

func main() {
	var kept []*tree
	check(pprof.StartCPUProfile(create("cpu.pb.gz")))
	for _, field := range []string{"north", "south"} {
		pprof.Do(context.Background(), pprof.Labels("field", field), func(context.Context) {
			for year := 0; year < 12; year++ {
				t := grow(12, year)
				sort.Ints(harvest(t, nil, func(all, fruit []int) []int { return append(all, fruit...) }))
				kept = append(kept[:year%3], t)
			}
		})
	}
	pprof.StopCPUProfile()
	runtime.GC()
	check(pprof.Lookup("allocs").WriteTo(create("allocs.pb.gz"), 0))
	runtime.KeepAlive(kept)
}
