// Package child runs a test again in a new process, for what needs its own settings or ends a device.
package child

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

const (
	roleVariable = "GONDA_TEST_ROLE"
	// patience turns a hang into a failure that shows every goroutine.
	patience = 200 * time.Second
)

// Role is the part that this process plays in a test. It is empty except in a child.
func Role() string { return os.Getenv(roleVariable) }

// Command returns a process that runs t's test with a role and further environment settings.
// It is killed when ctx ends.
func Command(ctx context.Context, t *testing.T, role string, settings ...string) *exec.Cmd {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	only := "^" + strings.ReplaceAll(t.Name(), "/", "$/^") + "$"
	command := exec.CommandContext(ctx, self, "-test.v", "-test.run="+only, "-test.timeout="+patience.String())
	command.Env = append(append(os.Environ(), roleVariable+"="+role), settings...)
	return command
}

// Run runs a Command to its end, and logs what it prints.
func Run(t *testing.T, role string, settings ...string) error {
	output, err := Command(t.Context(), t, role, settings...).CombinedOutput()
	// The margin keeps the child's verdicts from being counted as this process's.
	text := strings.ReplaceAll("\n"+strings.TrimSpace(string(output)), "\n", "\n| ")
	if err != nil {
		return fmt.Errorf("the %s process: %w%s", role, err, text)
	}
	t.Log(text)
	return nil
}

// Isolated reports whether this is the child in which the rest of the test runs. If not, it runs that.
func Isolated(t *testing.T, settings ...string) bool {
	t.Helper()
	if Role() != "" {
		return true
	}
	if err := Run(t, "isolated", settings...); err != nil {
		t.Fatal(err)
	}
	return false
}
