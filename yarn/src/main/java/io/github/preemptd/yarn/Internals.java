package io.github.preemptd.yarn;

import java.lang.reflect.Field;
import java.util.Collection;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import org.apache.hadoop.util.VersionInfo;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.AbstractYarnScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CSQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacitySchedulerConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.policy.QueueOrderingPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerApp;

/** The parts of the scheduler that only reflection reaches: they are not public, or differ between releases. */
final class Internals {
  private static final Field WRITE_LOCK = field(AbstractYarnScheduler.class, "writeLock");
  private static final Field TO_PREEMPT = field(FiCaSchedulerApp.class, "containersToPreempt");

  private Internals() {
  }

  /** The lock under which the scheduler allocates. */
  static Lock writeLock(CapacityScheduler scheduler) {
    return (Lock) get(WRITE_LOCK, scheduler);
  }

  /** Takes back a warning that the app's master has not fetched yet. YARN has no event for that. */
  static void unmark(FiCaSchedulerApp app, ContainerId container) {
    app.getWriteLock().lock();
    try {
      ((Set<?>) get(TO_PREEMPT, app)).remove(container);
    } finally {
      app.getWriteLock().unlock();
    }
  }

  /** The apps that the limits on masters have let in. Hadoop 3.4 gave leaves and parents new base classes. */
  static Set<Object> activeApps(CSQueue leaf) {
    return new HashSet<>((Collection<?>) call(leaf, "getApplications"));
  }

  static boolean ordersByPriority(CSQueue parent) {
    return CapacitySchedulerConfiguration.QUEUE_PRIORITY_UTILIZATION_ORDERING_POLICY.equals(
        ((QueueOrderingPolicy) call(parent, "getQueueOrderingPolicy")).getConfigName());
  }

  /** An int until Hadoop 3.4, and a float since. */
  static float minimumUserLimitPercent(CSQueue leaf) {
    return ((Number) call(leaf, "getUserLimit")).floatValue();
  }

  private static Field field(Class<?> owner, String name) {
    try {
      Field field = owner.getDeclaredField(name);
      field.setAccessible(true);
      return field;
    } catch (NoSuchFieldException e) {
      throw unsupported(e);
    }
  }

  private static Object get(Field field, Object owner) {
    try {
      return field.get(owner);
    } catch (IllegalAccessException e) {
      throw unsupported(e);
    }
  }

  private static Object call(Object owner, String method) {
    try {
      return owner.getClass().getMethod(method).invoke(owner);
    } catch (ReflectiveOperationException e) {
      throw unsupported(e);
    }
  }

  private static IllegalStateException unsupported(ReflectiveOperationException cause) {
    return new IllegalStateException("preemptd does not support Hadoop " + VersionInfo.getVersion(), cause);
  }
}
