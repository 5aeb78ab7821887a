package io.github.preemptd.yarn;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.NodeState;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerApp;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerNode;

/**
 * Sees that freed room reaches its claimant.
 *
 * <p>A claimed node is reserved for the claimant, which keeps everyone else off it. The room comes free when the node
 * reports that a victim has gone, and YARN then fulfils the reservation. A node has one reservation at most, so
 * where it has claims for several containers, they are all started from here. See {@link Reservation}.
 */
final class Holds {
  private final CapacityScheduler scheduler;
  private final Warnings warnings;
  private final Reservations reservations;
  private Map<NodeId, Site> sites = new HashMap<>();
  /** The requests that had claims in the last decision, and whether any of those was not ready. */
  private Map<String, Boolean> claimed = Collections.emptyMap();

  private static final class Hold {
    Ask ask;
    Decision.Claim claim;
    int left;
    /** Its victims that are to be killed now. */
    List<String> kills = Collections.emptyList();
  }

  /** A node and the holds on it. */
  private static final class Site {
    final FiCaSchedulerNode node;
    final List<Hold> holds = new ArrayList<>();
    RMContainer reservation;

    Site(FiCaSchedulerNode node) {
      this.node = node;
    }

    boolean isReserved() {
      return reservation != null && node.getReservedContainer() == reservation;
    }

    /** The hold that a reservation is for, or null. */
    Hold owner(RMContainer reserved) {
      return holds.stream().filter(hold -> hold.left > 0 && hold.ask.owns(reserved)).findFirst().orElse(null);
    }

    /** Follows the node's reservation if it is for one of the holds, whoever made it. */
    void adopt() {
      RMContainer reserved = node.getReservedContainer();
      reservation = owner(reserved) != null && serves(reserved) ? reserved : null;
      renewGuard();
    }

    /** One of YARN's own cannot be guarded. */
    boolean serves(RMContainer reserved) {
      return reserved instanceof Reservation || !isShared();
    }

    boolean isShared() {
      return holds.stream().mapToInt(hold -> hold.left).sum() > 1;
    }

    void renewGuard() {
      if (reservation instanceof Reservation && isShared()) {
        ((Reservation) reservation).guard();
      }
    }

    boolean awaitsPlugIn() {
      return reservation instanceof Reservation && ((Reservation) reservation).awaitsPlugIn();
    }

    boolean isWanted(Hold hold) {
      return hold.left > 0 && node.getRMNode().getState() == NodeState.RUNNING
          && hold.ask.outstanding() > 0 && hold.ask.allows(node);
    }
  }

  Holds(CapacityScheduler scheduler, Warnings warnings) {
    this.scheduler = scheduler;
    this.warnings = warnings;
    reservations = new Reservations(scheduler);
  }

  /** Replaces all holds with a decision's claims, and carries out the kills that are due. */
  void replace(List<Decision.Claim> claims, Map<String, Ask> asks) throws InterruptedException {
    moveTo(plan(claims, asks));
    Set<String> forNoClaim = warnings.due();
    claims.forEach(claim -> claim.victims.forEach(forNoClaim::remove));
    for (String container : forNoClaim) {
      locked(() -> warnings.killIfDue(container));
    }
    for (Site site : sites.values()) {
      site.adopt();
      if (site.holds.stream().anyMatch(Holds::canStart)
          || !site.isReserved() && (site.node.getReservedContainer() != null || canGrow(site))) {
        locked(() -> settle(site, true));
      }
    }
  }

  void release() throws InterruptedException {
    moveTo(Collections.emptyMap());
  }

  private void moveTo(Map<NodeId, Site> next) throws InterruptedException {
    for (Site site : sites.values()) {
      if (site.isReserved() && !next.containsKey(site.node.getNodeID())) {
        locked(() -> reservations.drop(site.isReserved() ? site.node : null));
      }
    }
    sites = next;
  }

  /** Follows up the reservations whose room has come free, and those that YARN has fulfilled or dropped. */
  void keep() throws InterruptedException {
    for (Site site : sites.values()) {
      countFulfilled(site);
      site.renewGuard();
      if (site.isReserved() ? site.awaitsPlugIn() : canGrow(site)) {
        locked(() -> settle(site, false));
      }
    }
  }

  private Map<NodeId, Site> plan(List<Decision.Claim> claims, Map<String, Ask> asks) {
    Map<String, Boolean> before = claimed;
    claimed = new HashMap<>();
    claims.forEach(claim -> claimed.merge(name(claim), claim.ready < claim.count, Boolean::logicalOr));

    Map<NodeId, Site> planned = new LinkedHashMap<>();
    Map<Ask, Integer> served = new HashMap<>();
    for (Decision.Claim claim : claims) {
      Ask ask = asks.get(name(claim));
      FiCaSchedulerNode node = scheduler.getNode(NodeId.fromString(claim.node));
      if (ask == null || node == null) {
        continue;
      }
      // Where all that a request needs is free, YARN places it better: it knows where the data is.
      boolean needsRoom = claimed.get(name(claim)) || before.getOrDefault(name(claim), false);
      if (!needsRoom && !(before.containsKey(name(claim)) && isPassedOver(ask, node))) {
        continue;
      }
      Hold hold = new Hold();
      hold.ask = ask;
      hold.claim = claim;
      hold.left = claim.count;
      if (claim.victims.stream().anyMatch(warnings::isDue)) {
        // Nobody dies for a container that has started or been withdrawn since the snapshot.
        int surplus = served.computeIfAbsent(ask, key -> ask.count - ask.outstanding());
        served.put(ask, surplus - claim.count);
        hold.kills = surplus > 0 ? hold.kills : claim.victims;
      }
      planned.computeIfAbsent(node.getNodeID(), id -> new Site(node)).holds.add(hold);
    }
    for (Site site : planned.values()) {
      site.holds.sort(Comparator.comparing((Hold hold) -> !canStart(hold)).thenComparing(hold -> hold.claim.gathering));
    }
    return planned;
  }

  private static String name(Decision.Claim claim) {
    return Ask.name(claim.app, claim.request);
  }

  /**
   * Whether YARN has let a round go by without using free room, as when another queue has reserved the node. A
   * reservation of the same queue is left alone, since the order of a queue's apps is YARN's to keep.
   */
  private boolean isPassedOver(Ask ask, FiCaSchedulerNode node) {
    RMContainer reserved = node.getReservedContainer();
    FiCaSchedulerApp other =
        reserved == null ? null : scheduler.getApplicationAttempt(reserved.getApplicationAttemptId());
    return !ask.moving && (other == null || other.getQueue() != ask.app.getQueue());
  }

  private static boolean canStart(Hold hold) {
    return hold.claim.ready > 0 || !hold.kills.isEmpty();
  }

  private boolean canGrow(Site site) {
    return site.holds.stream().anyMatch(hold -> site.isWanted(hold) && Limits.reached(scheduler, hold.ask) == null);
  }

  private static void countFulfilled(Site site) {
    if (site.reservation != null && !site.isReserved()) {
      Hold hold = site.owner(site.reservation);
      // The container keeps the id of its reservation.
      if (hold != null && hold.ask.app.getRMContainer(site.reservation.getContainerId()) != null) {
        hold.left--;
      }
      site.reservation = null;
    }
  }

  /** Kills what is due if the decision is new, starts what fits, and reserves the node for what is left. */
  private void settle(Site site, boolean newDecision) {
    if (scheduler.getNode(site.node.getNodeID()) != site.node) {
      site.holds.clear();
      return;
    }
    countFulfilled(site);
    if (site.awaitsPlugIn()) {
      ((Reservation) site.reservation).liftGuard();
    }
    if (newDecision) {
      site.holds.stream().filter(site::isWanted).forEach(hold -> hold.kills.forEach(warnings::killIfDue));
    }
    for (Hold hold : site.holds) {
      while (site.isWanted(hold)
          && scheduler.getResourceCalculator().fitsIn(hold.ask.size, site.node.getUnallocatedResource())
          && reserve(site, hold, newDecision) && reservations.fulfil(hold.ask, site.node)) {
        hold.left--;
      }
    }
    for (Hold hold : site.holds) {
      if (site.isWanted(hold) && reserve(site, hold, newDecision)) {
        break;
      }
    }
    site.adopt();
  }

  private boolean reserve(Site site, Hold hold, boolean newDecision) {
    Ask ask = hold.ask;
    RMContainer reserved = site.node.getReservedContainer();
    if (!ask.owns(reserved) || !site.serves(reserved)) {
      reservations.drop(site.node);
      dropSpare(ask);
      // Only then does the decision vouch that running containers leave it room within its limits.
      if (newDecision && canStart(hold)) {
        reservations.makeWay(ask);
      }
      reservations.make(ask, site.node);
    }
    return ask.owns(site.node.getReservedContainer());
  }

  /** Where YARN has reserved for all of a request already, one of those reservations moves to the claimed node. */
  private void dropSpare(Ask ask) {
    if (ask.app.getNumReservedContainers(ask.key) >= ask.outstanding()) {
      ask.app.getReservedContainers().stream()
          .filter(reserved -> ask.owns(reserved) && !sites.containsKey(reserved.getReservedNode())).findFirst()
          .ifPresent(reserved -> reservations.drop(scheduler.getNode(reserved.getReservedNode())));
    }
  }

  /** The lock is held for one node at a time. A monitor that has been stopped must not get it. */
  private void locked(Runnable work) throws InterruptedException {
    Lock lock = Internals.writeLock(scheduler);
    lock.lockInterruptibly();
    try {
      work.run();
    } finally {
      lock.unlock();
    }
  }
}
