package io.github.preemptd.yarn;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.Lock;
import org.apache.hadoop.yarn.api.protocolrecords.KillApplicationRequest;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainerState;
import org.apache.log4j.Level;
import org.apache.log4j.LogManager;

/**
 * A real ResourceManager in real time, whose nodes and masters are played here, for the benchmark in
 * internal/testing/live/yarn. The arguments are the count of nodes, each one's GB, the milliseconds between heartbeats
 * and any settings, as KEY=VALUE. It prints a line when it is ready.
 *
 * <p>Each line of input submits a job: its name, queue, count of containers, their GB and the milliseconds that it
 * needs. At the end of input it prints each run: the job, its start, its end or 0, and whether it was preempted.
 */
final class LiveCluster {
  private final SimulatedYarn yarn = new SimulatedYarn("");
  private final List<Job> jobs = new ArrayList<>();
  private final List<String> record = new ArrayList<>();

  private LiveCluster() throws Exception {
  }

  public static void main(String[] args) {
    try {
      new LiveCluster().run(args);
    } catch (Exception | AssertionError e) {
      e.printStackTrace();
      System.exit(1);
    }
    System.exit(0);
  }

  private void run(String[] args) throws Exception {
    LogManager.getRootLogger().setLevel(Level.WARN);
    Resource node = Resource.newInstance(Long.parseLong(args[1]) * Yarn.GB, 100);
    yarn.conf.setLong(YarnConfiguration.RM_SCHEDULER_MAXIMUM_ALLOCATION_MB, node.getMemorySize());
    for (int i = 3; i < args.length; i++) {
      String[] setting = args[i].split("=", 2);
      yarn.conf.set(setting[0], setting[1]);
    }
    yarn.start(Integer.parseInt(args[0]), node);
    System.out.println("ready");

    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    Queue<String> lines = new ConcurrentLinkedQueue<>();
    Thread reader = new Thread(() -> input.lines().forEach(lines::add));
    reader.start();
    while (reader.isAlive()) {
      while (!lines.isEmpty()) {
        jobs.add(new Job(lines.remove().split(" ")));
      }
      heartbeat();
      Thread.sleep(Long.parseLong(args[2]));
    }
    jobs.stream().filter(job -> !job.parts.isEmpty()).forEach(job -> job.end(0, false));
    record.forEach(System.out::println);
    if (!yarn.log.faults().isEmpty() || yarn.log.count("No decision") + yarn.log.count("preempts nothing") > 0) {
      throw new IllegalStateException(yarn.log.faults() + "\n" + yarn.log);
    }
  }

  private void heartbeat() throws Exception {
    for (Job job : new ArrayList<>(jobs)) {
      if (job.heartbeat()) {
        jobs.remove(job);
        yarn.manager.getClientRMService().forceKillApplication(KillApplicationRequest.newInstance(job.id));
      }
    }
    yarn.heartbeat();
  }

  /**
   * YARN has no gangs, so a master keeps the containers that it gets, and works once it has them all. If it then loses
   * one, it gives the rest back and asks for all again.
   */
  private final class Job {
    final String name;
    final int count;
    final Resource size;
    final long needsMillis;
    final ApplicationId id;
    SimulatedYarn.App master;
    /** Empty unless it works. */
    Collection<RMContainer> parts = Collections.emptyList();
    long start;

    Job(String[] words) throws Exception {
      name = words[0];
      count = Integer.parseInt(words[2]);
      size = Yarn.gb(Integer.parseInt(words[3]));
      needsMillis = Long.parseLong(words[4]);
      id = yarn.submit(words[1], words[1], 0, null);
    }

    /** Returns whether the job is done. */
    boolean heartbeat() {
      if (master == null) {
        if (!yarn.hasAttempt(id)) {
          return false;
        }
        master = yarn.new App(id);
      }
      // So that nothing starts or dies between a look at its containers and what it then asks for.
      Lock lock = Internals.writeLock(yarn.scheduler());
      lock.lock();
      try {
        boolean done = !parts.isEmpty() && work();
        if (!done && parts.isEmpty()) {
          gather();
        }
        return done;
      } finally {
        lock.unlock();
      }
    }

    private boolean work() {
      OptionalLong killed = parts.stream().filter(RMContainer::completed).mapToLong(RMContainer::getFinishTime).min();
      boolean done = killed.orElseGet(System::currentTimeMillis) >= start + needsMillis;
      if (done || killed.isPresent()) {
        parts.stream().filter(part -> !part.completed()).forEach(part -> master.release(part.getContainerId()));
        end(parts.stream().mapToLong(RMContainer::getFinishTime).min().getAsLong(), !done);
      }
      return done;
    }

    private void gather() {
      Collection<RMContainer> held = master.attempt.getLiveContainers();
      int lacks = count - held.size();
      long asked = master.attempt.getAppAttemptResourceUsage().getPending().getMemorySize();
      if (asked != lacks * size.getMemorySize()
          || held.stream().anyMatch(part -> part.getState() == RMContainerState.ALLOCATED)) {
        master.ask(lacks, size);
        // From now on its room comes free only when the node says so.
        held.forEach(part -> yarn.scheduler().getNode(part.getNodeId()).containerStarted(part.getContainerId()));
      }
      if (lacks == 0) {
        parts = held;
        start = held.stream().mapToLong(RMContainer::getCreationTime).max().getAsLong();
      }
    }

    void end(long time, boolean preempted) {
      record.add(name + " " + start + " " + time + " " + preempted);
      parts = Collections.emptyList();
    }
  }
}
