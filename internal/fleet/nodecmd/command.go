// Package nodecmd is the node's command line, which `holdout node` and holdout-node share.
package nodecmd

import (
	"cmp"
	"fmt"
	"log"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"holdout/internal/fleet"
	"holdout/internal/fleet/node"
	"holdout/internal/probe/ask"
	"holdout/internal/probe/guard"
	"holdout/schemas"
)

type options struct {
	access                  fleet.Access
	allow, networks         []string
	rate                    float64
	parallel                int
	source, control, buffer string
}

// Command makes the command, for a program that is started as invocation.
func Command(invocation string) *cobra.Command {
	o := options{access: fleet.Access{TokenVariable: "HOLDOUT_NODE_TOKEN"}}
	words := strings.Fields(invocation)
	command := &cobra.Command{
		Use:   words[len(words)-1] + " --hub URL --allow-host HOST",
		Short: "Be an origin in your team's fleet",
		Long: "A node asks its hub for probes, sends them from here, and reports what it saw. It listens on no port, and probes only\n" +
			"the hosts that --allow-host names. Its token, from `holdout hub add`, is in HOLDOUT_NODE_TOKEN or --token-file.",
		Example: "  " + invocation + " --hub https://hub.example.com:8750 --allow-host agent.example.com --allow-host '*.preview.example.com'",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			config, err := o.config()
			if err != nil {
				return err
			}
			config.Notef = log.New(c.ErrOrStderr(), "", log.LstdFlags|log.LUTC).Printf
			return node.Run(c.Context(), config)
		},
	}
	AccessFlags(command, &o.access)
	flags := command.Flags()
	flags.StringArrayVar(&o.allow, "allow-host", nil, "a `host` that may be probed, such as agent.example.com, *.example.com or http://10.0.0.5:8080; repeatable")
	flags.StringArrayVar(&o.networks, "allow-net", nil, "a private `network` to which an allowed name may lead, such as 10.0.0.0/8; repeatable")
	flags.Float64Var(&o.rate, "rate", 60, "the most `requests` a minute, redirects included")
	flags.IntVar(&o.parallel, "parallel", 4, "the most `probes` under way at once")
	flags.StringVar(&o.source, "source", "", "the `address` of this machine to probe from")
	flags.StringVar(&o.control, "control", "", "a `URL` whose host is always up: if it is out of reach too, a failure is this node's fault (default the hub)")
	flags.StringVar(&o.buffer, "buffer", "", "the `folder` for results not yet delivered (default holdout/node in the user's configuration folder)")
	return command
}

// AccessFlags adds the flags that say how to reach a hub.
func AccessFlags(command *cobra.Command, access *fleet.Access) {
	flags := command.Flags()
	flags.StringVar(&access.URL, "hub", "", "the hub's `URL`")
	flags.StringVar(&access.TokenFile, "token-file", "", "a `file` with the token for the hub (default the variable "+access.TokenVariable+")")
	flags.StringVar(&access.CA, "ca", "", "a PEM `file` with a further certificate to trust for the hub")
	flags.BoolVar(&access.NoTLS, "no-tls", false, "allow plain HTTP to a hub on another machine")
}

func (o *options) config() (config node.Config, err error) {
	config.Parallel, config.Buffer = o.parallel, o.buffer
	if !(o.rate > 0) || o.parallel < 1 {
		return config, &schemas.InputError{Cause: "--rate and --parallel must be above 0"}
	}
	if config.Hub, err = o.access.Connect(); err != nil {
		return config, err
	}
	if config.Origin, err = o.origin(); err != nil {
		return config, err
	}
	if o.buffer == "" {
		home, err := os.UserConfigDir()
		if err != nil {
			return config, &schemas.InputError{Cause: "there is no folder for results: " + err.Error(), Advice: "name one with --buffer"}
		}
		config.Buffer = filepath.Join(home, "holdout", "node")
	}
	return config, nil
}

func (o *options) origin() (origin ask.Origin, err error) {
	if origin.Guard, err = o.guard(); err != nil {
		return origin, err
	}
	if origin.Control, err = url.Parse(cmp.Or(o.control, o.access.URL)); err != nil || origin.Control.Hostname() == "" || !strings.HasPrefix(origin.Control.Scheme, "http") {
		return origin, &schemas.InputError{Cause: fmt.Sprintf("--control %q is no URL", o.control)}
	}
	if o.source == "" {
		return origin, nil
	}
	if origin.Source, err = netip.ParseAddr(o.source); err == nil {
		var trial net.Conn // a datagram socket binds without listening for connections
		if trial, err = net.ListenUDP("udp", net.UDPAddrFromAddrPort(netip.AddrPortFrom(origin.Source, 0))); err == nil {
			return origin, trial.Close()
		}
	}
	return origin, &schemas.InputError{Cause: fmt.Sprintf("--source %q is no address of this machine: %v", o.source, err)}
}

func (o *options) guard() (*guard.Guard, error) {
	if len(o.allow) == 0 {
		return nil, &schemas.InputError{Cause: "no target is allowed, so the node could probe nothing", Advice: "name each host with --allow-host"}
	}
	rules, networks := make([]guard.Rule, len(o.allow)), make([]netip.Prefix, len(o.networks))
	var err error
	for i, text := range o.allow {
		if rules[i], err = guard.ParseRule(text); err != nil {
			return nil, &schemas.InputError{Cause: "--allow-host " + err.Error()}
		}
	}
	for i, text := range o.networks {
		if networks[i], err = netip.ParsePrefix(text); err != nil {
			return nil, &schemas.InputError{Cause: fmt.Sprintf("--allow-net %q is no network", text), Advice: "write it like 10.0.0.0/8"}
		}
	}
	return guard.New(rules, networks, o.rate), nil
}
