package io.github.preemptd.yarn;

import java.util.concurrent.TimeUnit;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainerImpl;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerNode;

/**
 * A reservation that the plug-in has made. Once YARN fulfils one, the rest of the node is anyone's, and under
 * asynchronous scheduling it goes within milliseconds. So one that stands for several containers is guarded: YARN
 * leaves it alone, and the plug-in starts them all under one hold of the lock.
 */
final class Reservation extends RMContainerImpl {
  /** A guard lapses unless it is renewed, because a policy is never told that it has stopped. */
  private static final long GUARD = TimeUnit.SECONDS.toNanos(5);

  private final CapacityScheduler scheduler;
  private final FiCaSchedulerNode node;
  /** On the clock of System.nanoTime. */
  private volatile long guardEnds = System.nanoTime();
  private volatile boolean lifted;

  Reservation(CapacityScheduler scheduler, Ask ask, FiCaSchedulerNode node) {
    super(container(ask, node), ask.key, ask.app.getApplicationAttemptId(), node.getNodeID(), ask.app.getUser(),
        scheduler.getRMContext(), ask.partition);
    this.scheduler = scheduler;
    this.node = node;
  }

  private static Container container(Ask ask, FiCaSchedulerNode node) {
    Container container = Container.newInstance(
        null, node.getNodeID(), node.getHttpAddress(), ask.size, ask.key.getPriority(), null);
    container.setAllocationRequestId(ask.key.getAllocationRequestId());
    return container;
  }

  void guard() {
    guardEnds = System.nanoTime() + GUARD;
  }

  /** It cannot be guarded again, so what the plug-in fails to start is left to YARN. */
  void liftGuard() {
    lifted = true;
  }

  /** Whether its room is free, and only the guard keeps it from starting. */
  boolean awaitsPlugIn() {
    return !lifted && System.nanoTime() - guardEnds < 0
        && scheduler.getResourceCalculator().fitsIn(getAllocatedResource(), node.getUnallocatedResource());
  }

  /** The scheduler asks this only to refuse a proposal that would use the reservation up. */
  @Override
  public boolean completed() {
    return super.completed() || awaitsPlugIn();
  }
}
