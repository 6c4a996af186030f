// Command lakegate is a lakehouse catalog gateway.
package main

import (
	"os"

	"github.com/lakegate/lakegate/internal/cli"
)

func main() { os.Exit(cli.Main()) }
