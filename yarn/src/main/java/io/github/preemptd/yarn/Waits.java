package io.github.preemptd.yarn;

import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.scheduler.SchedulerRequestKey;

/** Works out how long each request's oldest container has waited. YARN keeps only a count. */
final class Waits {
  /** The batches of each ask, oldest first. An ask that a round does not see is forgotten. */
  private Map<String, Deque<Batch>> current = new HashMap<>();
  private Map<String, Deque<Batch>> previous;
  private long now;
  private long before;

  /** Containers that were first seen waiting in the same round. */
  private static final class Batch {
    final long since;
    long count;

    Batch(long since, long count) {
      this.since = since;
      this.count = count;
    }
  }

  void begin(long time) {
    previous = current;
    current = new HashMap<>();
    before = now;
    now = time;
  }

  /** Counts the containers that have started since the last round, by what they were asked for under. */
  Map<SchedulerRequestKey, Integer> started(Collection<RMContainer> containers) {
    Map<SchedulerRequestKey, Integer> started = new HashMap<>();
    for (RMContainer container : containers) {
      if (container.getCreationTime() >= before && container.getCreationTime() < now) {
        started.merge(container.getAllocatedSchedulerKey(), 1, Integer::sum);
      }
    }
    return started;
  }

  long since(Ask ask, int started) {
    return since(Ask.name(ask.app.getApplicationAttemptId().toString(), ask.id()), ask.count, started);
  }

  /** Those that started or were withdrawn are taken to be the oldest, which errs toward waiting. */
  long since(String name, int count, int started) {
    Deque<Batch> batches = previous.getOrDefault(name, new ArrayDeque<>());
    long waiting = batches.stream().mapToLong(batch -> batch.count).sum();
    long staying = Math.max(0, Math.min(waiting - started, count));
    while (waiting > staying) {
      long gone = Math.min(batches.getFirst().count, waiting - staying);
      waiting -= gone;
      batches.getFirst().count -= gone;
      if (batches.getFirst().count == 0) {
        batches.removeFirst();
      }
    }
    if (count > staying) {
      batches.addLast(new Batch(now, count - staying));
    }
    current.put(name, batches);
    return batches.getFirst().since;
  }
}
