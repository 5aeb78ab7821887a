package io.github.preemptd.yarn;

import java.io.IOException;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CSQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerApp;
import org.apache.hadoop.yarn.util.resource.Resources;

/** Describes user limits and the limits on masters, so that nobody dies for a request that YARN would refuse. */
final class Caps {
  private final CapacityScheduler scheduler;
  private final Json json;
  private final Map<CSQueue, Set<Object>> activeApps = new IdentityHashMap<>();
  private final Set<String> closed = new TreeSet<>();
  /** By user and leaf, and then by partition. */
  private final Map<String, Map<String, UserCap>> users = new TreeMap<>();

  private static final class UserCap {
    String name;
    Resource limit;
    Resource smallestAsk;
    final Resource used = Resources.createResource(0, 0);
  }

  Caps(CapacityScheduler scheduler, Json json) {
    this.scheduler = scheduler;
    this.json = json;
  }

  /** The name of the cap that a request counts against. */
  String of(Ask ask, boolean appRuns) {
    CSQueue leaf = (CSQueue) ask.app.getQueue();
    // YARN charges for a master when it lets the app in, so an app that is in has passed that limit.
    if (!appRuns && !activeApps.computeIfAbsent(leaf, Internals::activeApps).contains(ask.app)) {
      String name = "masters in " + Json.name(leaf.getQueuePath());
      closed.add(name);
      return name;
    }
    String user = user(ask.app);
    UserCap cap = users.computeIfAbsent(user, key -> new TreeMap<>()).computeIfAbsent(ask.partition, partition -> {
      UserCap made = new UserCap();
      made.name = partition.isEmpty() ? user : user + " on " + Json.name(partition);
      made.limit = Limits.ofUser(scheduler, ask.app, partition);
      made.smallestAsk = ask.size;
      return made;
    });
    cap.smallestAsk =
        Resources.min(scheduler.getResourceCalculator(), scheduler.getClusterResource(), cap.smallestAsk, ask.size);
    return cap.name;
  }

  private static String user(FiCaSchedulerApp app) {
    return "user " + Json.name(app.getUser()) + " in " + Json.name(((CSQueue) app.getQueue()).getQueuePath());
  }

  void write(List<FiCaSchedulerApp> apps) throws IOException {
    // The user's own total includes reservations, which the snapshot has as requests.
    for (FiCaSchedulerApp app : apps) {
      users.getOrDefault(user(app), Collections.emptyMap()).forEach(
          (partition, cap) -> Resources.addTo(cap.used, app.getAppAttemptResourceUsage().getUsed(partition)));
    }
    json.out.writeArrayFieldStart("caps");
    for (String name : closed) {
      write(name, new long[json.resources.length]);
    }
    for (Map<String, UserCap> caps : users.values()) {
      for (UserCap cap : caps.values()) {
        write(cap.name, left(cap));
      }
    }
    json.out.writeEndArray();
  }

  private void write(String name, long[] left) throws IOException {
    json.out.writeStartObject();
    json.out.writeStringField("name", name);
    json.limit("resources", left);
    json.out.writeEndObject();
  }

  /**
   * YARN compares a user with the limit by dominant share, so each resource may grow to the limit's largest share
   * of the cluster. A user who is below it may start one container of any size.
   */
  private long[] left(UserCap cap) {
    long[] cluster = json.amounts(scheduler.getClusterResource());
    long[] limit = json.amounts(cap.limit);
    long[] used = json.amounts(cap.used);
    long[] smallest = json.amounts(cap.smallestAsk);
    double allowed = dominantShare(limit, cluster);
    long[] left = new long[cluster.length];
    if (dominantShare(used, cluster) < allowed) {
      for (int i = 0; i < left.length; i++) {
        left[i] = Math.max(Math.max(limit[i], (long) (allowed * cluster[i])) - used[i], smallest[i]);
      }
    }
    return left;
  }

  private static double dominantShare(long[] amounts, long[] cluster) {
    double share = 0;
    for (int i = 0; i < amounts.length; i++) {
      if (cluster[i] > 0) {
        share = Math.max(share, (double) amounts[i] / cluster[i]);
      }
    }
    return share;
  }
}
