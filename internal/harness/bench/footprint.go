package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/satchel/satchel/internal/clock"
	"github.com/satchel/satchel/pkg/client"
	"github.com/satchel/satchel/pkg/commands"
)

// memoryAndIdle starts a processor, as a process of its own, on a backlog of one command for each
// of a million players. It reads that process's peak memory, and then its use of CPU at rest.
func (b *bench) memoryAndIdle(ctx context.Context) error {
	players := b.scaled(1_000_000)
	p, err := b.newPipeline(ctx, newWorkload(players, false))
	if err != nil {
		return err
	}
	defer p.close()
	goods := client.Currency("gold", startingGold)
	goods.Items = []commands.Item{{TemplateID: "potion", Quantity: 1}, {TemplateID: "hide", Quantity: 99}}
	for first := 0; first < players; first += sendBatch {
		var some []commands.Command
		for i := first; i < min(first+sendBatch, players); i++ {
			some = append(some, command(playerID(i), commands.Grant(goods)))
		}
		parcels, err := p.pack(some)
		if err != nil {
			return err
		}
		if err := p.send(ctx, parcels); err != nil {
			return err
		}
	}

	child := exec.CommandContext(ctx, b.Child[0], b.Child[1:]...)
	child.Env = append(os.Environ(), ChildNamespace+"="+string(p.Namespace), ChildCatalog+"="+b.Processor.Catalog)
	child.Stderr = os.Stderr
	if err := child.Start(); err != nil {
		return err
	}
	p.stopProcessor = func() {
		_ = child.Process.Signal(syscall.SIGTERM) // a second call finds it gone
		_ = child.Wait()
	}
	if _, err := p.awaitResults(ctx, int64(players)); err != nil {
		return err
	}
	process := procDir(fmt.Sprintf("/proc/%d/", child.Process.Pid))
	peak, err := process.peakMiB()
	if err != nil {
		return err
	}
	idle, err := process.idlePercent(ctx, b.scaledTime(10*time.Second), b.scaledTime(20*time.Second))
	if err != nil {
		return err
	}
	b.report.add("memory", fmt.Sprintf("peak, with a backlog of %d players", players), peak, mebibytes)
	b.report.add("memory", "idle, of one core", idle, percent)
	return p.verify(ctx)
}

// These variables tell Config.Child what to serve.
const (
	ChildNamespace = "SATCHEL_BENCH_CHILD_NAMESPACE"
	ChildCatalog   = "SATCHEL_BENCH_CHILD_CATALOG"
)

// procDir is a process as Linux shows it.
type procDir string

var peakLine = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)

func (d procDir) peakMiB() (float64, error) {
	status, err := os.ReadFile(string(d) + "status")
	found := peakLine.FindSubmatch(status)
	if found == nil {
		return 0, errors.Join(errors.New("this measure needs Linux's /proc"), err)
	}
	kibibytes, err := strconv.ParseFloat(string(found[1]), 64)
	return kibibytes / 1024, err
}

func (d procDir) idlePercent(ctx context.Context, settle, watch time.Duration) (float64, error) {
	var ticks [2]float64
	for i, pause := range []time.Duration{settle, watch} {
		if err := (clock.System{}).Sleep(ctx, pause); err != nil {
			return 0, err
		}
		stat, err := os.ReadFile(string(d) + "stat")
		if err != nil {
			return 0, err
		}
		// User and system time follow the command's name, and count hundredths of a second.
		fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')'):]))
		var user, system float64
		if _, err := fmt.Sscan(fields[12]+" "+fields[13], &user, &system); err != nil {
			return 0, err
		}
		ticks[i] = user + system
	}
	return (ticks[1] - ticks[0]) / watch.Seconds(), nil
}
