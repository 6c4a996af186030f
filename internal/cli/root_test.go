package cli

import (
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func wholeTree() *cobra.Command {
	root := rootCommand()
	addCompletion(root)
	return root
}

func commandsUnder(cmd *cobra.Command) iter.Seq[*cobra.Command] {
	all := []*cobra.Command{cmd}
	for i := 0; i < len(all); i++ {
		all = append(all, all[i].Commands()...)
	}
	return slices.Values(all)
}

// exampleLine finds a command line, up to where the shell takes over.
var exampleLine = regexp.MustCompile(`(?m)(?:^ +|[(|] ?|=\S+ )lakegate ([^\n)|>#]*)`)

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	for cmd := range commandsUnder(wholeTree()) {
		if cmd.Short == "" || cmd.Hidden {
			t.Errorf("%s is not in the help", cmd.CommandPath())
		}
		if cmd.Parent() == cmd.Root() && cmd.GroupID == "" && cmd.Name() != "version" && cmd.Name() != "completion" {
			t.Errorf("%s is in no group", cmd.CommandPath())
		}
		shown := false
		for _, line := range exampleLine.FindAllStringSubmatch(cmd.Example, -1) {
			example, args, err := wholeTree().Find(strings.Fields(line[1]))
			if err == nil {
				err = example.ParseFlags(args)
			}
			if err == nil {
				err = example.ValidateArgs(example.Flags().Args())
			}
			if err != nil {
				t.Errorf("lakegate %s: %v", line[1], err)
			}
			shown = shown || strings.HasPrefix(example.CommandPath(), cmd.CommandPath())
		}
		if !shown {
			t.Errorf("%s has no example of itself", cmd.CommandPath())
		}
	}
}

// choices matches the usage of a flag that takes one of a few words.
var choices = regexp.MustCompile(`: \w+(, \w+)* or \w+( \(default.*)?$`)

func TestEveryCommandTakesJSONAndCompletes(t *testing.T) {
	for cmd := range commandsUnder(wholeTree()) {
		path := cmd.CommandPath()
		if !cmd.HasParent() || strings.HasPrefix(path, "lakegate completion") {
			continue
		}
		if cmd.Flag("json") == nil && cmd.Name() != "serve" {
			t.Errorf("%s has no --json", path)
		}
		_, arg, _ := strings.Cut(cmd.Use, " ")
		isFile := regexp.MustCompile("FILE|LOCATION|SOURCE").MatchString(arg) // which a shell completes by itself
		if arg != "" && !isFile && cmd.ValidArgsFunction == nil && cmd.ValidArgs == nil {
			t.Errorf("%s does not complete %s", path, arg)
		}
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			value, _ := pflag.UnquoteUsage(f)
			if _, completes := cmd.GetFlagCompletionFunc(f.Name); !completes && (choices.MatchString(f.Usage) || value == "TABLE" || f.Name == "catalog") {
				t.Errorf("%s does not complete --%s", path, f.Name)
			}
		})
	}
}

func TestEveryCommandTellsMisuseFromFailure(t *testing.T) {
	t.Chdir(t.TempDir())
	url, _ := serveCatalogs(t, "lake: {type: native}")
	t.Setenv("LAKEGATE_SERVER", url+"/v1/nowhere")
	t.Setenv("LAKEGATE_CLIENT_SECRET", "secret")
	for cmd := range commandsUnder(wholeTree()) {
		path := strings.TrimPrefix(cmd.CommandPath(), "lakegate")
		wantRun(t, path+" --help", exitOK, "Examples:")
		wantRun(t, path+" --no-such-flag", exitUsage, "--help")
		wantRun(t, path+" too many arguments", exitUsage, "--help")
		if cmd.Flag("server") == nil {
			continue
		}
		for _, line := range exampleLine.FindAllStringSubmatch(cmd.Example, -1) {
			args := strings.Fields(line[1])
			if !strings.HasPrefix(" "+line[1], path) || slices.Contains(args, "--server") || slices.Contains(args, "--config") {
				continue
			}
			var out strings.Builder
			if status := Run(t.Context(), args, &out, io.Discard); status != exitFailure || out.Len() > 0 {
				t.Errorf("lakegate %s, with no such server: status %d, and the output %q", line[1], status, &out)
			}
		}
	}
}
