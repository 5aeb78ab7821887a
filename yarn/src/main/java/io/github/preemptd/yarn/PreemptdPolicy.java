package io.github.preemptd.yarn;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.server.resourcemanager.RMContext;
import org.apache.hadoop.yarn.server.resourcemanager.monitor.SchedulingEditPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.monitor.SchedulingMonitorManager;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ResourceScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Has preemptd decide the CapacityScheduler's preemption: it describes the cluster, asks, and obeys.
 *
 * <p>Only the call runs on a thread of its own. Whatever touches the scheduler runs on the monitor's thread, so
 * nothing is obeyed once the ResourceManager has stopped the monitor, as it does when it goes to standby.
 */
public final class PreemptdPolicy implements SchedulingEditPolicy {
  private static final Logger LOG = LoggerFactory.getLogger(PreemptdPolicy.class);

  /** Holds are looked after between rounds, well within a node's heartbeat. */
  private static final long TICK_MILLIS = 20;
  private static final long CALL_LIMIT = TimeUnit.SECONDS.toNanos(30);
  /** A reply that took longer than this is about a cluster that has moved on, so its kills are left out. */
  private static final long FRESH_LIMIT = TimeUnit.SECONDS.toNanos(5);
  /** Reservations keep room idle, so they are dropped once a decision is this much overdue. */
  private static final long OVERDUE_LIMIT = TimeUnit.SECONDS.toNanos(10);

  private RMContext context;
  private CapacityScheduler scheduler;
  private Warnings warnings;
  private Holds holds;
  private final Waits waits = new Waits();

  private Configuration configuration;
  private Settings settings;
  private Service service;

  private long epoch;
  private long applied;
  private Round round;
  private Set<String> logged = Collections.emptySet();
  // These are on the clock of System.nanoTime.
  private long nextRound = System.nanoTime();
  private long validUntil;
  private long holdUntil;

  /** A snapshot whose reply has not been dealt with. */
  private static final class Round {
    final long began = System.nanoTime();
    boolean observing;
    Map<String, Ask> asks;
    Service.Call call;
  }

  @Override
  public void init(Configuration config, RMContext rmContext, ResourceScheduler resourceScheduler) {
    context = rmContext;
    if (!(resourceScheduler instanceof CapacityScheduler)) {
      LOG.error("preemptd preempts nothing: it needs the CapacityScheduler, not {}", resourceScheduler.getClass());
      return;
    }
    LOG.info("preemptd's plug-in for YARN, version {}", PreemptdPolicy.class.getPackage().getImplementationVersion());
    scheduler = (CapacityScheduler) resourceScheduler;
    warnings = new Warnings(scheduler);
    holds = new Holds(scheduler, warnings);
    configure();
  }

  @Override
  public String getPolicyName() {
    return "PreemptdPolicy";
  }

  @Override
  public long getMonitoringInterval() {
    return TICK_MILLIS;
  }

  @Override
  public void editSchedule() {
    if (scheduler == null) {
      return;
    }
    try {
      if (round == null && System.nanoTime() - nextRound >= 0) {
        ask();
      }
      if (round != null) {
        listen();
      }
      if (applied != 0 && System.nanoTime() - validUntil >= 0) {
        withdraw();
      }
      if (System.nanoTime() - holdUntil >= 0) {
        holds.release();
      }
      keepHolds();
    } catch (InterruptedException stopped) {
      if (round != null) {
        round.call.abandon();
      }
      Thread.currentThread().interrupt();
    }
  }

  void keepHolds() throws InterruptedException {
    holds.keep();
  }

  /** Whether a snapshot has gone out whose reply is still to come. */
  boolean isAsking() {
    return round != null;
  }

  /** The scheduler gets a new configuration from each refresh of its queues. */
  private void configure() {
    if (configuration == scheduler.getConfiguration()) {
      return;
    }
    configuration = scheduler.getConfiguration();
    try {
      settings = new Settings(configuration);
      service = new Service(settings);
    } catch (IllegalArgumentException | IOException e) {
      settings = null;
      LOG.error("preemptd preempts nothing until this is mended and the queues are refreshed: {}", e.getMessage());
      return;
    }
    LOG.info("preemptd at {} is asked about the cluster {} every {} ms, with the policy {}",
        settings.url, settings.cluster, settings.intervalMillis, settings.policy);
    for (String key : settings.unmatched) {
      LOG.warn("{} has no equal in preemptd, and is ignored", key);
    }
  }

  private void ask() throws InterruptedException {
    configure();
    if (settings == null) {
      withdraw();
      return;
    }
    if (!isScheduling()) {
      return;
    }
    if (epoch == 0) {
      // YARN's own epoch stays 0 without a state store, and starts again when the store is formatted.
      epoch = System.currentTimeMillis();
    }
    Round next = new Round();
    nextRound = next.began + TimeUnit.MILLISECONDS.toNanos(settings.intervalMillis);
    next.observing = settings.observeOnly || isShadowing();
    try {
      Snapshot snapshot = new Snapshot(scheduler, waits);
      byte[] body = snapshot.write(settings, epoch, applied, next.observing);
      LOG.debug("Described the cluster in {} ms and {} bytes",
          TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - next.began), body.length);
      next.asks = snapshot.asks();
      next.call = service.ask(body);
      round = next;
    } catch (IOException e) {
      miss(e);
    }
  }

  /** While nodes register again after a restart, the cluster looks small and every queue like a borrower. */
  private boolean isScheduling() {
    // The last test settles for good when first passed, so it must not be made before recovery has begun.
    return scheduler.getNumClusterNodes() > 0
        && (!context.isWorkPreservingRecoveryEnabled() || context.isSchedulerReadyForAllocatingContainers());
  }

  /** Two policies must never both preempt, and observe_only would silence Hadoop's too. */
  private boolean isShadowing() {
    SchedulingMonitorManager monitors = scheduler.getSchedulingMonitorManager();
    synchronized (monitors) {
      return monitors.getAvailableSchedulingMonitor() != null;
    }
  }

  private void listen() throws InterruptedException {
    Round asked = round;
    Decision decision;
    try {
      decision = asked.call.poll(TICK_MILLIS);
      if (decision == null && System.nanoTime() - asked.began > CALL_LIMIT) {
        asked.call.abandon();
        throw new IOException("there was no reply in " + TimeUnit.NANOSECONDS.toSeconds(CALL_LIMIT) + " seconds");
      }
    } catch (IOException e) {
      round = null;
      miss(e);
      return;
    }
    if (decision != null) {
      round = null;
      obey(asked, decision);
    }
  }

  private void obey(Round asked, Decision decision) throws InterruptedException {
    long took = System.nanoTime() - asked.began;
    if (took >= decision.validity().toNanos()) {
      miss(new IOException("the decision expired before it arrived, because maxGap is " + decision.validity()));
      return;
    }
    List<String> news = new ArrayList<>();
    news.add(asked.observing || decision.policy.observeOnly
        ? "preemptd answers, and only observes" : "preemptd answers, and is obeyed");
    decision.notices.forEach(notice -> news.add("preemptd notes: " + notice.message));
    if (took > FRESH_LIMIT) {
      news.add("preemptd is slow to answer, so nothing is killed");
    }
    logNew(news, LOG::info);
    if (asked.observing) {
      withdraw();
      return;
    }
    validUntil = asked.began + decision.validity().toNanos();
    holdUntil = nextRound + OVERDUE_LIMIT;
    warnings.update(decision.events, took <= FRESH_LIMIT);
    applied = decision.id;
    holds.replace(decision.claims, asked.asks);
  }

  private void miss(IOException cause) {
    if (cause instanceof Service.Refusal) {
      nextRound = Math.max(nextRound, System.nanoTime() + ((Service.Refusal) cause).retryAfter.toNanos());
    }
    logNew(Collections.singleton("No decision from preemptd, so nothing is killed: " + cause), LOG::error);
  }

  /** Logs the lines that the last round did not have. */
  private void logNew(Collection<String> lines, Consumer<String> log) {
    lines.stream().filter(line -> !logged.contains(line)).forEach(log);
    logged = new HashSet<>(lines);
  }

  private void withdraw() throws InterruptedException {
    // A warning that was taken back has to be heard again before its kill.
    applied = 0;
    warnings.update(Collections.emptyList(), false);
    holds.release();
  }
}
