package io.github.preemptd.yarn;

import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.SchedulingMode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.PendingAsk;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerApp;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.placement.AppPlacementAllocator;
import org.apache.hadoop.yarn.server.scheduler.SchedulerRequestKey;

/** What an app waited for under one of its scheduler keys, when the snapshot was taken. */
final class Ask {
  /** The service refuses a snapshot with too many requests, and one app must not bring that about. */
  private static final int MOST_OF_AN_APP = 1_000;
  private static final long NO_REQUEST_ID = -1;

  final FiCaSchedulerApp app;
  final SchedulerRequestKey key;
  final AppPlacementAllocator<FiCaSchedulerNode> placement;
  final Resource size;
  final int count;
  final String partition;
  /** Whether YARN had started a container for it since the round before. */
  boolean moving;

  private Ask(FiCaSchedulerApp app, SchedulerRequestKey key, AppPlacementAllocator<FiCaSchedulerNode> placement,
      PendingAsk pending) {
    this.app = app;
    this.key = key;
    this.placement = placement;
    size = pending.getPerAllocationResource();
    count = pending.getCount();
    partition = placement.getPrimaryRequestedNodePartition();
  }

  /** In the order in which YARN serves them. */
  static List<Ask> all(FiCaSchedulerApp app) {
    List<Ask> asks = new ArrayList<>();
    for (SchedulerRequestKey key : app.getSchedulerKeys()) {
      AppPlacementAllocator<FiCaSchedulerNode> placement = app.getAppPlacementAllocator(key);
      PendingAsk pending = placement == null ? PendingAsk.ZERO : placement.getPendingAsk(ResourceRequest.ANY);
      if (pending.getCount() > 0 && !app.isStopped()) {
        asks.add(new Ask(app, key, placement, pending));
      }
      if (asks.size() == MOST_OF_AN_APP) {
        break;
      }
    }
    return asks;
  }

  /** Names a request of the snapshot among those of all apps. */
  static String name(String app, String request) {
    return app + " " + request;
  }

  /** The key, as the id of a request. */
  String id() {
    String id = "priority-" + key.getPriority().getPriority();
    if (key.getAllocationRequestId() != NO_REQUEST_ID) {
      id += "/" + key.getAllocationRequestId();
    }
    return key.getContainerToUpdate() == null ? id : id + "/" + key.getContainerToUpdate();
  }

  /** How many containers of this size the app waits for now. */
  int outstanding() {
    PendingAsk pending = app.getPendingAsk(key, ResourceRequest.ANY);
    return app.isStopped() || pending.getCount() == 0 || !size.equals(pending.getPerAllocationResource())
        ? 0 : pending.getCount();
  }

  boolean owns(RMContainer reservation) {
    return reservation != null && key.equals(reservation.getReservedSchedulerKey())
        && app.getApplicationAttemptId().equals(reservation.getApplicationAttemptId());
  }

  /** Whether YARN would put it on the node, by label, placement constraints, locality and blacklists. */
  boolean allows(FiCaSchedulerNode node) {
    return placement.precheckNode(node, SchedulingMode.RESPECT_PARTITION_EXCLUSIVITY) && place(node) != null
        && !app.isPlaceBlacklisted(node.getNodeName()) && !app.isPlaceBlacklisted(node.getRackName());
  }

  /** The host, the rack or the "*" whose count limits its containers on a node. Null if locality rules it out. */
  String place(FiCaSchedulerNode node) {
    boolean inRack = placement.getOutstandingAsksCount(node.getRackName()) > 0;
    if (inRack && !placement.canDelayTo(node.getRackName())) {
      return placement.getOutstandingAsksCount(node.getNodeName()) > 0 ? node.getNodeName() : null;
    }
    if (placement.canDelayTo(ResourceRequest.ANY)) {
      return ResourceRequest.ANY;
    }
    return inRack ? node.getRackName() : null;
  }
}
