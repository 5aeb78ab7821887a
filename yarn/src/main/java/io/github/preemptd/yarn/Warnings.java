package io.github.preemptd.yarn;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainerEventType;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerUtils;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerApp;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Passes warnings on to the apps' masters, and kills a container once that is ordered and it has had its grace. */
final class Warnings {
  private static final Logger LOG = LoggerFactory.getLogger(Warnings.class);

  /** The part of a grace that the reply's journey may use up without putting the kill off. */
  private static final long LAG = TimeUnit.SECONDS.toNanos(1);

  private final CapacityScheduler scheduler;
  private Map<String, Warning> open = new HashMap<>();

  private static final class Warning {
    ContainerId container;
    /** The attempt whose master was told. Containers can outlive it. */
    FiCaSchedulerApp told;
    /** On the clock of System.nanoTime. */
    long graceEnds;
    /** The latest decision's reason for killing it, or null if it is not to be killed now. */
    String order;
  }

  Warnings(CapacityScheduler scheduler) {
    this.scheduler = scheduler;
  }

  /** Opens the warnings that are new, and takes back those that the events no longer have. */
  void update(List<Decision.Event> events, boolean mayKill) {
    Map<String, Warning> next = new HashMap<>();
    for (Decision.Event event : events) {
      if ("warn".equals(event.type) || "kill".equals(event.type)) {
        Warning warning = open.containsKey(event.container) ? open.remove(event.container) : begin(event);
        tell(warning);
        boolean due = mayKill && "kill".equals(event.type) && System.nanoTime() - warning.graceEnds >= 0;
        warning.order = due ? event.message : null;
        next.put(event.container, warning);
      }
    }
    for (Warning warning : open.values()) {
      if (warning.told != null && scheduler.getRMContainer(warning.container) != null) {
        Internals.unmark(warning.told, warning.container);
        LOG.info("Withdrew the warning of {}", warning.container);
      }
    }
    open = next;
  }

  private static Warning begin(Decision.Event event) {
    LOG.info("Warning {}: {}", event.container, event.message);
    Warning warning = new Warning();
    warning.container = ContainerId.fromString(event.container);
    // The service may have warned long ago, in a reply that was lost.
    warning.graceEnds = System.nanoTime() + Decision.duration(event.grace).toNanos() - LAG;
    return warning;
  }

  /** A master is told once, as by Hadoop's policy. MapReduce takes each message as a demand for more. */
  private void tell(Warning warning) {
    FiCaSchedulerApp app = scheduler.getCurrentAttemptForContainer(warning.container);
    if (app != null && app != warning.told) {
      app.markContainerForPreemption(warning.container);
      warning.told = app;
    }
  }

  boolean isDue(String container) {
    return open.containsKey(container) && open.get(container).order != null;
  }

  Set<String> due() {
    return open.keySet().stream().filter(this::isDue).collect(Collectors.toSet());
  }

  /** The caller holds the scheduler's lock, so that the node is reserved before anyone else can use the room. */
  void killIfDue(String id) {
    if (!isDue(id)) {
      return;
    }
    Warning warning = open.get(id);
    RMContainer container = scheduler.getRMContainer(warning.container);
    if (container != null) {
      LOG.info("Killing {}: {}", id, warning.order);
      String diagnostics = SchedulerUtils.PREEMPTED_CONTAINER + ": " + warning.order;
      scheduler.completedContainer(container,
          SchedulerUtils.createPreemptedContainerStatus(warning.container, diagnostics), RMContainerEventType.KILL);
    }
  }
}
