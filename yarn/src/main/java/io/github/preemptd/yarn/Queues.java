package io.github.preemptd.yarn;

import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.AbstractCSQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CSQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.util.resource.Resources;

/**
 * Describes the queue tree in the amounts that YARN has worked out, so that percentages, weights and absolute
 * resources all come to the same. The root is left out: under it, every request would be within a guarantee.
 */
final class Queues {
  private final CapacityScheduler scheduler;
  private final Json json;
  private final Map<String, Resource> totals = new TreeMap<>();
  private final Map<String, Queue> queues = new LinkedHashMap<>();

  private static final class Queue {
    CSQueue live;
    Queue parent;
    int priority;
    /** By partition, what it and its children run on labels that they did not ask for. */
    final Map<String, Resource> borrowed = new HashMap<>();
  }

  Queues(CapacityScheduler scheduler, Json json, Set<String> partitions) {
    this.scheduler = scheduler;
    this.json = json;
    for (String partition : partitions) {
      totals.put(partition, Limits.total(scheduler, partition));
    }
    addChildren(scheduler.getRootQueue(), null);
  }

  private void addChildren(CSQueue live, Queue parent) {
    List<CSQueue> children = live.getChildQueues();
    if (children == null) {
      return;
    }
    boolean byPriority = Internals.ordersByPriority(live);
    for (CSQueue child : children) {
      Queue queue = new Queue();
      queue.live = child;
      queue.parent = parent;
      queue.priority = byPriority ? child.getPriority().getPriority() : 0;
      queues.put(child.getQueuePath(), queue);
      addChildren(child, queue);
    }
  }

  boolean has(CSQueue leaf) {
    return queues.containsKey(leaf.getQueuePath());
  }

  /** Such work counts toward no queue in the snapshot, but YARN still counts it against their maximums. */
  void borrow(CSQueue leaf, String partition, Resource size) {
    for (Queue queue = queues.get(leaf.getQueuePath()); queue != null; queue = queue.parent) {
      queue.borrowed.merge(partition, size, Resources::add);
    }
  }

  void write(boolean intraQueue) throws IOException {
    json.out.writeArrayFieldStart("queues");
    for (Queue queue : queues.values()) {
      json.out.writeStartObject();
      json.out.writeStringField("name", Json.name(queue.live.getQueuePath()));
      if (queue.parent != null) {
        json.out.writeStringField("parent", Json.name(queue.parent.live.getQueuePath()));
      }
      json.out.writeNumberField("priority", queue.priority);
      json.out.writeBooleanField("protected", queue.live.getPreemptionDisabled());
      if (intraQueue && queue.live.getChildQueues() == null) {
        json.flag("noIntraQueue", queue.live.getIntraQueuePreemptionDisabled());
        json.out.writeNumberField("userFloorPercent", Internals.minimumUserLimitPercent(queue.live));
      }
      if (totals.containsKey("")) {
        writeQuota(queue, "");
      }
      json.out.writeObjectFieldStart("partitions");
      for (String partition : totals.keySet()) {
        if (!partition.isEmpty()) {
          json.out.writeObjectFieldStart(Json.name(partition));
          writeQuota(queue, partition);
          json.out.writeEndObject();
        }
      }
      json.out.writeEndObject();
      json.out.writeEndObject();
    }
    json.out.writeEndArray();
  }

  private void writeQuota(Queue queue, String partition) throws IOException {
    json.size("guaranteed", guarantee(queue.live, partition));
    Resource max = queue.live.getEffectiveMaxCapacity(partition);
    if (Limits.binds(scheduler, max, totals.get(partition))) {
      Resource borrowed = queue.borrowed.getOrDefault(partition, Resources.none());
      json.limit("max", json.amounts(Resources.subtract(max, borrowed)));
    }
  }

  /**
   * YARN multiplies by a float and rounds down, so that 70% of 10 GPUs is 6. Its own policy has a dead zone to hide
   * that. Here the queue would be called a borrower while it used just what it was promised.
   */
  private long[] guarantee(CSQueue queue, String partition) {
    long[] amounts = json.amounts(queue.getEffectiveCapacity(partition));
    if (queue.getCapacityConfigType() == AbstractCSQueue.CapacityConfigType.ABSOLUTE_RESOURCE) {
      return amounts;
    }
    long[] total = json.amounts(totals.get(partition));
    double fraction = queue.getQueueCapacities().getAbsoluteCapacity(partition);
    for (int i = 0; i < amounts.length; i++) {
      double exact = fraction * total[i];
      long whole = Math.round(exact);
      if (whole > amounts[i] && Math.abs(exact - whole) <= Math.min(exact * 1e-6, 0.1)) {
        amounts[i] = whole;
      }
    }
    return amounts;
  }
}
