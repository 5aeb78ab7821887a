package io.github.preemptd.yarn;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.apache.hadoop.mapreduce.v2.app.webapp.App;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppMetrics;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainerImpl;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ResourceUsage;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CSQueue;
import org.apache.hadoop.yarn.util.resource.DominantResourceCalculator;

/**
 * A full cluster, the same each time it is built. Departments have four teams each. A quarter of the teams run half of
 * their guarantee and ask for more than the rest, and the others have borrowed that room.
 */
final class BusyCluster {
  private static final int NODE_GB = 256;
  private static final int[] TEAM_PERCENT = {10, 20, 30, 40};
  private static final int[] RUNNING_GB = {4, 4, 8, 8, 8, 16, 16, 16, 16, 32, 32, 4, 8, 16, 32, 32, 4, 8, 8, 16, 64};
  private static final int[] PENDING_GB = {4, 4, 8, 8, 8, 16, 16, 16, 32, 32, 32, 64, 64, 128};
  private static final int OLDEST_SECONDS = 8 * 3600;

  private final Random random = new Random(1);
  private final SimulatedYarn yarn;
  private final List<Team> teams = new ArrayList<>();
  private final List<Job> jobs = new ArrayList<>();

  private static final class Team {
    String path;
    double guaranteeGb;
    double appetiteGb;
    long usedGb;
    boolean starved;
    long usedAtStart;
    long entitled;
  }

  private static final class Job {
    Team team;
    int sizeGb;
    int ageSeconds;
    /** The first is its master's. */
    final List<Integer> nodes = new ArrayList<>();
    int wanted;
    ApplicationId id;
    SimulatedYarn.App app;
  }

  /** The count of nodes is a multiple of 100. */
  BusyCluster(SimulatedYarn yarn, int nodes) throws Exception {
    this.yarn = yarn;
    planQueues(nodes);
    planRunning(nodes);
    planPending();
    yarn.start(nodes, size(NODE_GB));
    for (Job job : jobs) {
      job.id = yarn.submit(job.team.path, "user" + random.nextInt(50), 0, null);
    }
    for (Job job : jobs) {
      yarn.awaitAttempt(job.id);
      job.app = yarn.new App(job.id);
      for (int i = 0; i < job.nodes.size(); i++) {
        long age = i == 0 ? job.ageSeconds : (long) (job.ageSeconds * (0.05 + 0.95 * random.nextDouble()));
        ((RMContainerImpl) job.app.run(job.nodes.get(i), size(i == 0 ? 4 : job.sizeGb), age)).setAMContainer(i == 0);
      }
    }
    for (int i = 0; i < 3; i++) {
      heartbeat();
    }
    for (Team team : teams) {
      CSQueue queue = yarn.scheduler().getQueue(team.path);
      team.usedAtStart = running(team);
      team.entitled = Math.max(0, Math.min(queue.getEffectiveCapacity("").getMemorySize() - team.usedAtStart,
          queue.getQueueResourceUsage().getPending().getMemorySize()));
    }
  }

  private static Resource size(int gb) {
    return Resource.newInstance((long) gb * Yarn.GB, gb / 4);
  }

  private void planQueues(int nodes) {
    yarn.conf.setInt(YarnConfiguration.RM_SCHEDULER_MAXIMUM_ALLOCATION_MB, NODE_GB * Yarn.GB);
    yarn.conf.setInt(YarnConfiguration.RM_SCHEDULER_MAXIMUM_ALLOCATION_VCORES, NODE_GB / 4);
    yarn.queues("resource-calculator=" + DominantResourceCalculator.class.getName(), "maximum-applications=1000000");
    List<String> departments = new ArrayList<>();
    for (int d = 0; d < nodes / 100; d++) {
      departments.add("d" + d);
      yarn.queues("root.d" + d + ".capacity=" + 100.0 / (nodes / 100), "root.d" + d + ".queues=t0,t1,t2,t3");
      for (int t = 0; t < TEAM_PERCENT.length; t++) {
        Team team = new Team();
        team.path = "root.d" + d + ".t" + t;
        team.guaranteeGb = NODE_GB * TEAM_PERCENT[t];
        team.starved = random.nextInt(4) == 0;
        team.appetiteGb = team.guaranteeGb * (team.starved ? 0.5 : 0.9 + 0.7 * random.nextDouble());
        yarn.queues(team.path + ".capacity=" + TEAM_PERCENT[t], team.path + ".user-limit-factor=100");
        teams.add(team);
      }
    }
    yarn.queues("root.queues=" + String.join(",", departments));
  }

  private void planRunning(int nodes) {
    int[] free = new int[nodes];
    Arrays.fill(free, NODE_GB);
    for (int misses = 0; misses < 30;) {
      Job job = new Job();
      job.team = Collections.min(teams, Comparator.comparingDouble(team -> team.usedGb / team.appetiteGb));
      job.sizeGb = RUNNING_GB[random.nextInt(RUNNING_GB.length)];
      job.ageSeconds = 60 + random.nextInt(OLDEST_SECONDS);
      job.wanted = 5 + random.nextInt(91);
      for (int tries = 0; job.nodes.size() < job.wanted && tries < 200; tries++) {
        int node = random.nextInt(nodes);
        int gb = job.nodes.isEmpty() ? 4 : job.sizeGb;
        if (free[node] >= gb) {
          free[node] -= gb;
          job.team.usedGb += gb;
          job.nodes.add(node);
          tries = 0;
        }
      }
      misses += job.nodes.size() < job.wanted ? 1 : 0;
      jobs.add(job);
    }
  }

  private void planPending() {
    for (Team team : teams) {
      for (long asked = 0; team.starved && asked < 0.6 * team.guaranteeGb;) {
        Job job = new Job();
        job.team = team;
        job.sizeGb = PENDING_GB[random.nextInt(PENDING_GB.length)];
        job.wanted = 1 + random.nextInt(20);
        asked += (long) job.sizeGb * job.wanted;
        jobs.add(job);
      }
    }
  }

  /** Each master asks again for what it has lost, and each node reports. No container ends by itself. */
  void heartbeat() {
    for (Job job : jobs) {
      job.app.ask(Math.max(0, job.wanted - job.app.attempt.getLiveContainers().size()), size(job.sizeGb));
    }
    yarn.heartbeat();
  }

  private long running(Team team) {
    ResourceUsage usage = yarn.scheduler().getQueue(team.path).getQueueResourceUsage();
    return usage.getUsed().getMemorySize() - usage.getReserved().getMemorySize();
  }

  int containers() {
    return jobs.stream().mapToInt(job -> job.nodes.size()).sum();
  }

  /** The part that now runs of what teams were asking for within their guarantees. */
  double started() {
    return teams.stream().mapToDouble(team -> Math.max(0, Math.min(running(team) - team.usedAtStart, team.entitled)))
        .sum() / teams.stream().mapToDouble(team -> team.entitled).sum();
  }

  /** By YARN's own count. */
  List<RMAppMetrics> preempted() {
    return jobs.stream().map(job -> yarn.app(job.id).getRMAppMetrics()).collect(Collectors.toList());
  }
}
