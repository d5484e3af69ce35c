//go:build unix

package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"
)

const slowSort = "sort -quiet -input in -output work/out -scratch work -reducers 20 -D io.sort.mb=1 -D io.sort.factor=4"

func TestAfterKillTheOutputIsWholeOrAbsent(t *testing.T) {
	w := newWorkspace(t)
	w.run("gen records 10 in")
	started := time.Now()
	w.run(slowSort)
	whole, want, litter := time.Since(started), w.files("work/out"), 0

	const moments = 25
	for moment := range moments {
		line := slowSort + " -overwrite"
		if moment%2 == 0 {
			line = slowSort
			if err := os.RemoveAll(w.path("work/out")); err != nil {
				t.Fatal(err)
			}
		}
		cmd := w.command("%s", line)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		time.Sleep(whole * time.Duration(moment) / (moments - 3))
		_ = cmd.Process.Kill()
		_ = cmd.Wait()

		_, absent := os.Stat(w.path("work/out"))
		if absent == nil && !maps.Equal(w.files("work/out"), want) {
			t.Fatalf("killed at %d/%d, the output is there but not whole", moment, moments)
		}
		hidden, _ := filepath.Glob(w.path("work/.quern-*"))
		litter += len(hidden)
		if absent == nil {
			line = slowSort + " -overwrite"
		}
		if w.run("%s", line); !maps.Equal(w.files("work/out"), want) || len(w.files("work")) != 1 {
			t.Fatalf("after a kill at %d/%d, the next run left %q", moment, moments, slices.Collect(maps.Keys(w.files("work"))))
		}
	}
	if litter == 0 {
		t.Error("no kill hit a running job")
	}
}

func TestInterruptAndTerminateCleanUp(t *testing.T) {
	w := newWorkspace(t)
	w.run("gen records 20 in")
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		// A process for each of many tasks keeps the job going until the signal comes.
		cmd := w.command("%s -D mapreduce.job.maps=2000 -D quern.task.isolate=true", slowSort)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		w.await("a spill", func() bool {
			spills, _ := filepath.Glob(w.path("work/.quern-*/attempt_*"))
			return len(spills) > 0
		})
		_ = cmd.Process.Signal(signal)
		_ = cmd.Wait()
		if status, left := cmd.ProcessState.ExitCode(), w.files("work"); status != 128+int(signal) || len(left) > 0 {
			t.Errorf("%v: status %d, left %q", signal, status, left)
		}
	}
}

func (w *workspace) await(what string, done func() bool) {
	w.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatal("gave up waiting for", what)
		}
	}
}

func TestAChainsDirectoryLastsAsLongAsItsProcess(t *testing.T) {
	c := prepareCluster(t)
	const neighbour = "wordcount -input numbers -output shared/words -overwrite"
	chain := c.puppet("-chain -stop reduce")
	c.atGate("reduce", 1)
	if c.run(neighbour); len(c.glob("shared/.quern-*")) == 0 {
		t.Error("a job has removed a live chain's directory")
	}
	chain.kill()
	c.run(neighbour)
	c.nothingIsStaged()
}
