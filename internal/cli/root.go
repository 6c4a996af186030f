package cli

import (
	"errors"

	"github.com/spf13/cobra"
)

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "lakegate",
		Short: "A gateway that serves Iceberg tables from its own catalog, Hive Metastores and other REST catalogs",
		Example: `  lakegate serve --hms thrift://localhost:9083 --location /srv/warehouse
  lakegate connect spark
  lakegate status`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Set up", serveCommand(), doctorCommand(), connectCommand(), tokenCommand())
	group("Look around", statusCommand(), lsCommand(), searchCommand(), showCommand(), filesCommand())
	group("Maintain tables", expireCommand(), orphansCommand(), checkCommand(), undropCommand(), jobsCommand())
	group("Operate the server", commitsCommand(), refreshCommand(), backupCommand(), restoreCommand(), storageCommand())
	root.AddCommand(versionCommand())
	return root
}

// addCompletion adds cobra's own command, which writes to what is root's output now.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd("completion")
	cmd, _, _ := root.Find([]string{"completion"}) // it was just added
	cmd.Short = "Print the script by which a shell completes commands, flags and table names"
	cmd.Example = "  source <(lakegate completion bash)"
	cmd.RunE = func(*cobra.Command, []string) error {
		return usageError{errors.New("completion needs a shell: bash, zsh, fish or powershell")}
	}
	for _, shell := range cmd.Commands() {
		shell.Example = "  lakegate completion " + shell.Name()
	}
}
