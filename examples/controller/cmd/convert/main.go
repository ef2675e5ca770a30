// Command convert turns CAPZ's AzureMachinePools, with their MachinePools and KubeadmConfigs, into this
// provider's objects. It reads files or standard input, prints the new manifest, and contacts nothing.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/azuremachinepool/azure-machinepool/examples/controller/capz"
)

const usage = `usage: convert [flags] FILE

FILE is a manifest, or "-" for standard input. It has AzureMachinePools with their MachinePools and
KubeadmConfigs, and preferably the AzureCluster. The new manifest goes to standard output, and each
field that is not carried over exactly is named on standard error.

`

func main() {
	if err := runConvert(os.Args[1:], os.Stdin, os.Stdout, os.Stderr); err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "convert:", err)
		os.Exit(1)
	}
}

func runConvert(args []string, stdin io.Reader, stdout, stderr io.Writer) error {
	set := flag.NewFlagSet("convert", flag.ContinueOnError)
	set.SetOutput(stderr)
	suffix := set.String("suffix", "-ss", "the text that follows the old name in each new object's name")
	allowUnsupported := set.Bool("allow-unsupported", false, "print the manifest even if it omits unsupported fields")
	set.Usage = func() {
		_, _ = io.WriteString(stderr, usage)
		set.PrintDefaults()
	}
	if err := set.Parse(args); err != nil {
		return err
	}
	if set.NArg() != 1 {
		set.Usage()
		return fmt.Errorf("got %d arguments after the flags, expected 1", set.NArg())
	}
	text, err := readInput(set.Arg(0), stdin)
	if err != nil {
		return err
	}
	conversion, err := capz.Convert(text, *suffix)
	if err != nil {
		return fmt.Errorf("%s: %w", set.Arg(0), err)
	}
	hasUnsupported := false
	for _, finding := range conversion.Findings {
		_, _ = fmt.Fprintln(stderr, finding)
		hasUnsupported = hasUnsupported || finding.Unsupported
	}
	if hasUnsupported && !*allowUnsupported {
		return errors.New("some fields are unsupported; change them, or pass --allow-unsupported")
	}
	_, err = stdout.Write(conversion.Manifest)
	return err
}

// readInput reads one byte more than the limit, so that the converter rejects a larger input.
func readInput(path string, stdin io.Reader) ([]byte, error) {
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close() //nolint:errcheck // It is only read.
		stdin = file
	}
	return io.ReadAll(io.LimitReader(stdin, capz.MaxManifestSize+1))
}
