package host

import "golang.org/x/sys/unix"

func totalMemory() (int, error) {
	total, err := unix.SysctlUint64("hw.memsize")
	return int(total), err
}

func avoidHugePages([]byte) {}
