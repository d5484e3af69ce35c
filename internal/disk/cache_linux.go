package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

func dontNeed(file *os.File, offset, length int64) {
	_ = unix.Fadvise(int(file.Fd()), offset, length, unix.FADV_DONTNEED) // only advice
}
