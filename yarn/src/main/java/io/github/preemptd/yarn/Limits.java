package io.github.preemptd.yarn;

import java.util.function.Predicate;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CSQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.SchedulingMode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.UsersManager;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerApp;
import org.apache.hadoop.yarn.util.resource.ResourceCalculator;
import org.apache.hadoop.yarn.util.resource.Resources;

/** YARN's limits on what a queue and a user may hold. YARN counts reservations against both. */
final class Limits {
  private Limits() {
  }

  static Resource total(CapacityScheduler scheduler, String partition) {
    return scheduler.getRMContext().getNodeLabelManager().getResourceByLabel(partition, scheduler.getClusterResource());
  }

  /**
   * A maximum of the whole partition limits nothing, since the nodes hold no more. YARN tests it all the same, and so
   * makes no reservation on a cluster that is full, which is just where one is needed.
   */
  static boolean binds(CapacityScheduler scheduler, Resource max, Resource total) {
    return !scheduler.getResourceCalculator().fitsIn(total, max);
  }

  static Resource ofUser(CapacityScheduler scheduler, FiCaSchedulerApp app, String partition) {
    return users(app).getComputedResourceLimitForActiveUsers(
        app.getUser(), scheduler.getClusterResource(), partition, SchedulingMode.RESPECT_PARTITION_EXCLUSIVITY);
  }

  /** Null if one more container is allowed. Otherwise it tells which apps count against the limit that is reached. */
  static Predicate<FiCaSchedulerApp> reached(CapacityScheduler scheduler, Ask ask) {
    ResourceCalculator calculator = scheduler.getResourceCalculator();
    UsersManager.User user = users(ask.app).getUser(ask.app.getUser());
    if (user == null || Resources.greaterThan(calculator, scheduler.getClusterResource(),
        user.getUsed(ask.partition), ofUser(scheduler, ask.app, ask.partition))) {
      return app -> app.getQueue() == ask.app.getQueue() && app.getUser().equals(ask.app.getUser());
    }
    Resource total = total(scheduler, ask.partition);
    for (CSQueue queue = (CSQueue) ask.app.getQueue(); queue.getParent() != null; queue = queue.getParent()) {
      Resource max = queue.getEffectiveMaxCapacity(ask.partition);
      if (binds(scheduler, max, total)
          && !calculator.fitsIn(Resources.add(queue.getQueueResourceUsage().getUsed(ask.partition), ask.size), max)) {
        String below = queue.getQueuePath() + ".";
        return app -> (((CSQueue) app.getQueue()).getQueuePath() + ".").startsWith(below);
      }
    }
    return null;
  }

  private static UsersManager users(FiCaSchedulerApp app) {
    return (UsersManager) app.getQueue().getAbstractUsersManager();
  }
}
