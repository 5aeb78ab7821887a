package io.github.preemptd.yarn;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.server.resourcemanager.monitor.SchedulingEditPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.monitor.capacity.ProportionalCapacityPreemptionPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppMetrics;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacitySchedulerConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.ContainerPreemptEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.SchedulerEventType;
import org.apache.log4j.Level;
import org.apache.log4j.LogManager;
import org.junit.jupiter.api.Test;

/** Plays Hadoop's policy and the plug-in on the same state of a real scheduler, and prints a table. */
class BesideHadoopBenchmark {
  private static final int NODES = Integer.getInteger("nodes", 5_000);
  private static final int ROUNDS = Integer.getInteger("rounds", 40);

  private final Map<String, List<String>> table = new LinkedHashMap<>();

  /** Sets a run up, before its cluster is built. */
  private interface Setup {
    void apply(SimulatedYarn yarn) throws Exception;
  }

  @Test
  void compare() throws Exception {
    Preemptd service = new Preemptd();
    try {
      run(service, "Hadoop", true, yarn -> { });
      run(service, "Hadoop, undamped", true, yarn -> {
        yarn.conf.setInt(CapacitySchedulerConfiguration.TOTAL_PREEMPTION_PER_ROUND, 1);
        yarn.conf.setInt(CapacitySchedulerConfiguration.PREEMPTION_NATURAL_TERMINATION_FACTOR, 1);
        yarn.conf.setInt(CapacitySchedulerConfiguration.PREEMPTION_MAX_IGNORED_OVER_CAPACITY, 0);
        yarn.conf.setBoolean(CapacitySchedulerConfiguration.PREEMPTION_SELECT_CANDIDATES_FOR_RESERVED_CONTAINERS, true);
      });
      run(service, "preemptd", false, yarn -> { });
      run(service, "preemptd, never waiting", false, yarn -> service.setPolicy(yarn.name, "maxWait=0s"));
    } finally {
      service.remove();
    }
    table.forEach((row, cells) -> System.out.println("| " + row + " | " + String.join(" | ", cells) + " |"));
  }

  private void run(Preemptd service, String name, boolean hadoops, Setup setup) throws Exception {
    if (!name.matches(System.getProperty("only", ".*"))) {
      return;
    }
    SimulatedYarn yarn = new SimulatedYarn(service.url);
    yarn.conf.unset(Yarn.GRACE);
    setup.apply(yarn);
    try {
      LogManager.getRootLogger().setLevel(Level.WARN);
      BusyCluster cluster = new BusyCluster(yarn, NODES);
      LogManager.getRootLogger().setLevel(Level.INFO);
      put(NODES + " nodes, " + cluster.containers() + " containers", name);
      play(yarn, cluster, hadoops);
      assertEquals(0, yarn.log.count("No decision"), yarn.log::toString);

      List<RMAppMetrics> apps = cluster.preempted();
      double lost = apps.stream().mapToDouble(RMAppMetrics::getPreemptedMemorySeconds).sum() / Yarn.GB / 3600;
      put("Entitled demand that has started", String.format("%.1f%%", 100 * cluster.started()));
      put("Containers killed", String.valueOf(apps.stream()
          .mapToInt(app -> app.getNumAMContainersPreempted() + app.getNumNonAMContainersPreempted()).sum()));
      put("Work lost, GB-hours", String.format("%.0f", lost));
      put("The same for each 1% started", String.format("%.0f", lost / (100 * cluster.started())));
    } finally {
      yarn.stop();
    }
  }

  private void play(SimulatedYarn yarn, BusyCluster cluster, boolean hadoops) throws Exception {
    Runnable policy = yarn::attempt;
    if (hadoops) {
      SchedulingEditPolicy stock = new ProportionalCapacityPreemptionPolicy();
      stock.init(yarn.conf, yarn.manager.getRMContext(), yarn.scheduler());
      policy = stock::editSchedule;
    }
    LockClock locks = new LockClock(yarn.scheduler());
    Map<String, List<Long>> times = new LinkedHashMap<>();
    Function<String, List<Long>> row = name -> times.computeIfAbsent(name, key -> new ArrayList<>());
    Waits waits = new Waits();
    Settings settings = new Settings(yarn.conf);
    for (int round = 0; round < ROUNDS; round++) {
      long began = System.nanoTime();
      locks.reset();
      time(policy, row.apply("Round"), row.apply("Round, the monitor's CPU"));
      drain(yarn);
      row.apply("Locks held in a round").add(locks.total());
      row.apply("Longest hold in a round").add(locks.longest());
      Runnable describing = hadoops ? null : () -> describe(yarn, waits, settings);
      time(describing, row.apply("Describing"), row.apply("Describing, CPU"));
      long between = 0;
      for (int second = 0; second < 3; second++) {
        cluster.heartbeat();
        locks.reset();
        if (!hadoops) {
          yarn.policy().keepHolds();
        }
        between += locks.total();
      }
      row.apply("Locks held between rounds").add(between);
      TimeUnit.NANOSECONDS.sleep(began + TimeUnit.SECONDS.toNanos(3) - System.nanoTime());
    }
    times.forEach((name, nanos) -> {
      System.out.println(name + ", ms: " + nanos.stream().map(each -> each / 1_000_000).collect(Collectors.toList()));
      Collections.sort(nanos);
      put(name + ", ms: median (most)", nanos.isEmpty() ? ""
          : String.format("%.1f (%.0f)", nanos.get(nanos.size() / 2) / 1e6, nanos.get(nanos.size() - 1) / 1e6));
    });
  }

  private static void describe(SimulatedYarn yarn, Waits waits, Settings settings) {
    try {
      new Snapshot(yarn.scheduler(), waits).write(settings, 1, 0, false);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void time(Runnable work, List<Long> wall, List<Long> cpu) {
    if (work != null) {
      long cpuBefore = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
      long before = System.nanoTime();
      work.run();
      wall.add(System.nanoTime() - before);
      cpu.add(ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - cpuBefore);
    }
  }

  /** Hadoop's policy warns and kills by events. An event about no app follows them, to see when they are done. */
  @SuppressWarnings("unchecked")
  private static void drain(SimulatedYarn yarn) throws InterruptedException {
    CountDownLatch handled = new CountDownLatch(1);
    yarn.manager.getRMContext().getDispatcher().getEventHandler().handle(
        new ContainerPreemptEvent(null, null, SchedulerEventType.MARK_CONTAINER_FOR_PREEMPTION) {
          @Override
          public ApplicationAttemptId getAppId() {
            handled.countDown();
            return ApplicationAttemptId.newInstance(ApplicationId.newInstance(0, 0), 1);
          }
        });
    handled.await();
  }

  private void put(String row, String cell) {
    table.computeIfAbsent(row, key -> new ArrayList<>()).add(cell);
  }
}
