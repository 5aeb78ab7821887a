package io.github.preemptd.yarn;

import java.util.Collections;
import java.util.function.Predicate;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.NodeType;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ResourceLimits;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplication;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CSAssignment;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.SchedulingMode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.ContainerAllocationProposal;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.ResourceCommitRequest;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.SchedulerContainer;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerApp;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.placement.SimpleCandidateNodeSet;

/** Makes, fulfils and drops YARN's reservations. The caller holds the scheduler's lock. */
final class Reservations {
  private static final SchedulingMode MODE = SchedulingMode.RESPECT_PARTITION_EXCLUSIVITY;

  private final CapacityScheduler scheduler;

  Reservations(CapacityScheduler scheduler) {
    this.scheduler = scheduler;
  }

  /** Reserves a node that has no reservation, if YARN's limits allow the container. */
  void make(Ask ask, FiCaSchedulerNode node) {
    if (Limits.reached(scheduler, ask) != null) {
      return;
    }
    ContainerAllocationProposal<FiCaSchedulerApp, FiCaSchedulerNode> proposal = new ContainerAllocationProposal<>(
        new SchedulerContainer<>(ask.app, node, new Reservation(scheduler, ask, node), ask.partition, false),
        null, null, NodeType.OFF_SWITCH, NodeType.OFF_SWITCH, MODE, ask.size);
    // Not by tryCommit, for the reason that Limits.binds gives.
    ask.app.apply(scheduler.getClusterResource(),
        new ResourceCommitRequest<>(null, Collections.singletonList(proposal), null), true);
  }

  /** Turns the node's reservation into a container, by the code that would do so at its next heartbeat. */
  boolean fulfil(Ask ask, FiCaSchedulerNode node) {
    if (node.getReservedContainer() instanceof Reservation) {
      ((Reservation) node.getReservedContainer()).liftGuard();
    }
    Resource cluster = scheduler.getClusterResource();
    CSAssignment assignment = ask.app.assignContainers(
        cluster, new SimpleCandidateNodeSet<>(node), new ResourceLimits(cluster), MODE, node.getReservedContainer());
    return assignment.isFulfilledReservation()
        && scheduler.tryCommit(cluster, scheduler.createResourceCommitRequest(assignment), true);
  }

  /** Nothing is lost: its request is still pending. */
  void drop(FiCaSchedulerNode node) {
    if (node != null && node.getReservedContainer() != null) {
      scheduler.killReservedContainer(node.getReservedContainer());
    }
  }

  /** Drops reservations that keep a container from starting by counting against one of its limits. */
  void makeWay(Ask ask) {
    Predicate<FiCaSchedulerApp> counts = Limits.reached(scheduler, ask);
    if (counts == null) {
      return;
    }
    for (SchedulerApplication<FiCaSchedulerApp> application : scheduler.getSchedulerApplications().values()) {
      FiCaSchedulerApp app = application.getCurrentAppAttempt();
      if (app == null || !counts.test(app)) {
        continue;
      }
      for (RMContainer reservation : app.getReservedContainers()) {
        FiCaSchedulerNode node = scheduler.getNode(reservation.getReservedNode());
        if (node != null && node.getPartition().equals(ask.partition)) {
          drop(node);
          if (Limits.reached(scheduler, ask) == null) {
            return;
          }
        }
      }
    }
  }
}
