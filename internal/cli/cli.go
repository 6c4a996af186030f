// Package cli is the command line.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// Exit statuses.
const (
	exitOK      = 0
	exitFailure = 1
	exitUsage   = 2
)

// Main runs the process's command line, and returns its exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal kills
	return Run(ctx, os.Args[1:], os.Stdout, os.Stderr)
}

// Run runs one command line, and returns its exit status.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root, parsed := rootCommand(), false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()) // cobra checks them only later
		parsed = err == nil
		return err
	}
	root.SetArgs(append([]string{}, args...)) // given nil, cobra would read os.Args
	root.SetOut(stdout)
	root.SetErr(stderr)
	addCompletion(root)

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitOK
	}
	fmt.Fprintln(stderr, "lakegate:", err)
	if _, misused := errors.AsType[usageError](err); misused || !parsed {
		fmt.Fprintf(stderr, "See '%s --help'.\n", cmd.CommandPath())
		return exitUsage
	}
	return exitFailure
}

// usageError marks a mistake on the command line that only the command itself could find.
type usageError struct{ error }
