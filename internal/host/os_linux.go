//go:build amd64 || arm64

package host

import "golang.org/x/sys/unix"

func totalMemory() (int, error) {
	var info unix.Sysinfo_t
	err := unix.Sysinfo(&info)
	return int(info.Totalram) * int(info.Unit), err
}

func avoidHugePages(memory []byte) {
	_ = unix.Madvise(memory, unix.MADV_NOHUGEPAGE) // it fails only where there are none
}
