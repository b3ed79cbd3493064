package dev

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/satchel/satchel/internal/app/gateway"
	"github.com/satchel/satchel/internal/app/processord"
	"github.com/satchel/satchel/internal/app/projectord"
	"github.com/satchel/satchel/internal/app/service"
	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/internal/core/catalog"
	"github.com/satchel/satchel/internal/core/format"
	"github.com/satchel/satchel/internal/harness/traffic"
)

// trafficRate, in commands a second, keeps the console lively and a laptop cool.
const trafficRate = 50

// serve runs the services on one Env, and finishes the ready line when all are ready.
func serve(ctx context.Context, env *service.Env, flags Flags, listener net.Listener, ready string, out io.Writer) error {
	if err := upgradeFolder(ctx, env); err != nil {
		return fmt.Errorf("upgrading %s: %w", flags.Dir, err)
	}
	gatewayFlags := gateway.Defaults()
	gatewayFlags.Access.ReadTokenFile, gatewayFlags.Access.WriteTokenFile = filepath.Join(flags.Dir, "read-token"), filepath.Join(flags.Dir, "write-token")
	_, readErr := keepToken(gatewayFlags.Access.ReadTokenFile)
	_, writeErr := keepToken(gatewayFlags.Access.WriteTokenFile)
	admin, ownerErr := newOwner(filepath.Join(flags.Dir, "console-token"), listener.Addr(), out)
	if err := cmp.Or(readErr, writeErr, ownerErr); err != nil {
		return err
	}
	gatewayFlags.Access.Owner = admin
	processorFlags := processord.Defaults()
	processorFlags.Catalog = flags.Catalog

	tasks, ctx := errgroup.WithContext(ctx)
	services := []func() error{
		func() error { return processord.Serve(ctx, env, processorFlags) },
		func() error { return projectord.Serve(ctx, env, projectord.Defaults()) },
		func() error { return gateway.Serve(ctx, env, gatewayFlags) },
	}
	for _, run := range services {
		tasks.Go(run)
	}
	tasks.Go(func() error {
		// Each service adds its check once its routes are in place. Until then /readyz could pass too soon.
		if !await(ctx, func() bool { return env.CountChecks() >= len(services) }) {
			return nil
		}
		tasks.Go(func() error { return env.ServeMux(ctx, listener) })
		if !await(ctx, func() bool { return env.CheckReady(ctx) == nil }) {
			return nil
		}
		text := fmt.Sprintf("http=http://%s\n%s\nTokens:  %s, %s",
			listener.Addr(), admin.link(), gatewayFlags.Access.ReadTokenFile, gatewayFlags.Access.WriteTokenFile)
		if env.Postgres != nil {
			text += "\nFor other satchel commands, set SATCHEL_POSTGRES_URI_FILE to " + filepath.Join(flags.Dir, postgresURIFile)
		}
		_, _ = fmt.Fprintln(out, ready, text)
		if flags.Traffic {
			return play(ctx, env, flags.Catalog)
		}
		return nil
	})
	return tasks.Wait()
}

// upgradeFolder need not look at the group: no other release was serving a folder that was locked.
func upgradeFolder(ctx context.Context, env *service.Env) error {
	active, err := env.State().Format(ctx)
	if err != nil || active == 0 || active == format.Latest {
		return err
	}
	env.Logger.Warn().Msgf("upgrading the folder from format %d to %d, which earlier releases cannot open", active, format.Latest)
	return env.State().RaiseFormat(ctx, format.Latest)
}

// await reports whether cond came true before ctx ended.
func await(ctx context.Context, cond func() bool) bool {
	for !cond() {
		if (clock.System{}).Sleep(ctx, 25*time.Millisecond) != nil {
			return false
		}
	}
	return true
}

func play(ctx context.Context, env *service.Env, catalogPath string) error {
	played, _, err := catalog.Read(catalogPath)
	if err != nil {
		return err
	}
	sender, err := env.NewClient()
	if err != nil {
		return err
	}
	defer sender.Close()
	// A fixed seed would repeat the last run's request ids.
	return traffic.Run(ctx, sender, traffic.Options{Seed: rand.Uint64(), Catalog: played, Rate: trafficRate})
}
