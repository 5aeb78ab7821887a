//go:build runtimes

package job_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
)

const (
	nodeJob = `process.on(process.argv[2], () => {
  require('fs').writeFileSync(process.env.PREEMPTD_CHECKPOINT_FILE, 'saved\n');
  process.exit(75);
});
setInterval(() => {}, 1000);
console.log('ready');`

	pythonJob = `import os, signal, sys, time
asked = []
signal.signal(signal.SIGUSR1, lambda *_: asked.append(True))
print("ready", flush=True)
while not asked:
    time.sleep(0.05)
open(os.environ["PREEMPTD_CHECKPOINT_FILE"], "w").write("saved\n")
sys.exit(75)`

	javaJob = `import java.nio.file.*;
import java.util.concurrent.CountDownLatch;
class Job {
  public static void main(String[] args) throws Exception {
    CountDownLatch asked = new CountDownLatch(1);
    sun.misc.Signal.handle(new sun.misc.Signal(args[0]), signal -> asked.countDown());
    System.out.println("ready");
    asked.await();
    Files.writeString(Path.of(System.getenv("PREEMPTD_CHECKPOINT_FILE")), "saved\n");
    System.exit(75);
  }
}`

	torchJob = `import os, signal, time, torch, torch.distributed as ranks
asked = torch.zeros(1)
signal.signal(signal.SIGUSR1, lambda *_: asked.fill_(1))
ranks.init_process_group("gloo")
ranks.barrier()
print("ready", flush=True)
agreed = asked.clone()
while not agreed:
    time.sleep(0.05)
    agreed = asked.clone()
    ranks.all_reduce(agreed)
if ranks.get_rank() == 0:
    open(os.environ["PREEMPTD_CHECKPOINT_FILE"], "w").write("saved\n")
ranks.barrier()
ranks.destroy_process_group()`
)

// TestRuntimes follows the table in docs/jobs.md.
func TestRuntimes(t *testing.T) {
	in := worlds(t)
	for _, line := range []string{
		"-- bash wait.sh",
		"-- bash exec.sh",
		"-- python3 job.py",
		"-- node job.js SIGUSR1",
		"-- npm start -- SIGUSR1",
		"-- npm run nested",
		"--signal USR2 -- npm start -- SIGUSR2",
		"-- java Job.java USR1",
		"--signal HUP -- java Job.java HUP",
		"-- torchrun --rdzv-backend c10d --rdzv-endpoint 127.0.0.1:0 --local-addr 127.0.0.1 --nproc-per-node 2 ranks.py",
	} {
		in(line, func(w *world) {
			for name, text := range map[string]string{
				"job.js": nodeJob, "job.py": pythonJob, "Job.java": javaJob, "ranks.py": torchJob,
				"package.json": `{"scripts": {"start": "node job.js", "nested": "npm start -- SIGUSR1"}}`,
				".npmrc":       "offline=true\nupdate-notifier=false\n",
				"wait.sh":      prelude + `trap 'save saved; kill $!; exit 75' USR1; sleep 100 & echo ready; wait`,
				"exec.sh":      `trap 'echo cleaning up' EXIT; exec python3 job.py`,
			} {
				w.write(name, text)
			}
			job := w.run(strings.Fields(line)...).awaitOutput("ready")
			w.warn()
			job.expectExit(75)
			expect(w, "the checkpoint and outcome", w.checkpoint()+" "+w.outcomes(), "saved preempted")
			expect(w, "a debugger has started", strings.Contains(read(job.stderr), "Debugger"), false)
		})
	}

	in("a Node job that does not listen keeps its debugger to itself", func(w *world) {
		w.write("job.js", nodeJob)
		job := w.prepare("--", "node", "job.js", "SIGUSR2")
		job.process.Env = append(job.process.Env, "NODE_OPTIONS=--inspect-port=0")
		job.start().awaitOutput("ready")
		w.warn()
		address := regexp.MustCompile(`ws://([^/]+)/`).FindStringSubmatch(read(job.awaitLog("For help").stderr))[1]
		reply, err := http.Get("http://" + address + "/json/list")
		expect(w, "asking for the debugger's address", err, nil)
		defer reply.Body.Close()
		expect(w, "the status", reply.StatusCode, http.StatusNotFound)
	})
}
