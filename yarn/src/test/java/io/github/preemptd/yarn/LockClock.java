package io.github.preemptd.yarn;

import java.lang.reflect.Field;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.AbstractYarnScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplication;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplicationAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.AbstractCSQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CSQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerApp;

/** Times how long the locks of a scheduler, its queues and its apps are held, by putting timed ones in their place. */
final class LockClock {
  private final ThreadLocal<long[]> depthAndStart = ThreadLocal.withInitial(() -> new long[2]);
  private final AtomicLong total = new AtomicLong();
  private final AtomicLong longest = new AtomicLong();

  LockClock(CapacityScheduler scheduler) throws ReflectiveOperationException {
    replace(AbstractYarnScheduler.class, scheduler);
    for (CSQueue queue : scheduler.getCapacitySchedulerQueueManager().getQueues().values()) {
      replace(AbstractCSQueue.class, queue);
    }
    for (SchedulerApplication<FiCaSchedulerApp> app : scheduler.getSchedulerApplications().values()) {
      replace(SchedulerApplicationAttempt.class, app.getCurrentAppAttempt());
    }
  }

  void reset() {
    total.set(0);
    longest.set(0);
  }

  /** Nanoseconds, in all threads. Locks that are held together count once. */
  long total() {
    return total.get();
  }

  long longest() {
    return longest.get();
  }

  private void taken() {
    long[] state = depthAndStart.get();
    if (state[0]++ == 0) {
      state[1] = System.nanoTime();
    }
  }

  private void released() {
    long[] state = depthAndStart.get();
    if (--state[0] == 0) {
      long held = System.nanoTime() - state[1];
      total.addAndGet(held);
      longest.accumulateAndGet(held, Math::max);
    }
  }

  @SuppressWarnings("serial")
  private void replace(Class<?> declaring, Object owner) throws ReflectiveOperationException {
    Field readField = declaring.getDeclaredField("readLock");
    Field writeField = declaring.getDeclaredField("writeLock");
    readField.setAccessible(true);
    writeField.setAccessible(true);
    Lock read = (Lock) readField.get(owner);
    Lock write = (Lock) writeField.get(owner);
    readField.set(owner, new ReentrantReadWriteLock.ReadLock(new ReentrantReadWriteLock()) {
      @Override
      public void lock() {
        read.lock();
        taken();
      }

      @Override
      public void unlock() {
        released();
        read.unlock();
      }
    });
    writeField.set(owner, new ReentrantReadWriteLock.WriteLock(new ReentrantReadWriteLock()) {
      @Override
      public void lock() {
        write.lock();
        taken();
      }

      @Override
      public void lockInterruptibly() {
        lock();
      }

      @Override
      public void unlock() {
        released();
        write.unlock();
      }
    });
  }
}
