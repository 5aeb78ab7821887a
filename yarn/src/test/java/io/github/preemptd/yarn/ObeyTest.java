package io.github.preemptd.yarn;

import static io.github.preemptd.yarn.Await.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Collections;
import java.util.Set;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.monitor.capacity.ProportionalCapacityPreemptionPolicy;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.junit.jupiter.api.Test;

/** What becomes of warnings, kills and freed room. */
class ObeyTest extends SimulatedTestBase {
  private static final long LONG = 600_000;

  @Test
  void allClaimantsOfANodeStartAtOneHeartbeat() throws Exception {
    yarn.queues("lazy-preemption-enabled=true");
    yarn.start(2, gb(4));
    SimulatedYarn.App batch = yarn.app("batch").fill(gb(4)).ask(9, gb(1));
    SimulatedYarn.App first = yarn.app("prod").ask(3, gb(1));
    SimulatedYarn.App second = yarn.app("prod").ask(1, gb(1));
    yarn.play(1);

    assertRuns(first, 1, 1, 1);
    assertRuns(second, 1);
    assertEquals(1, batch.killed().size());
    assertTrue(batch.killed().get(0).getDiagnosticsInfo().contains("root.prod"));
    yarn.play(3);
    assertRuns(batch, 0);
  }

  @Test
  void nobodyElseDiesWhileAVictimIsOnItsWayOut() throws Exception {
    yarn.start(3, gb(4));
    SimulatedYarn.App batch = yarn.app("batch").fill(gb(1));
    SimulatedYarn.App prod = yarn.app("prod").ask(1, gb(2));
    yarn.round();
    yarn.round();
    assertEquals(2, yarn.lastSnapshot().findValues("terminatingSince").size());
    assertRuns(prod);

    yarn.heartbeat();
    assertRuns(prod, 2);
    assertEquals(2, batch.killed().size());
  }

  @Test
  void warnsOnceAndKillsOnlyAfterTheGrace() throws Exception {
    yarn.conf.setLong(Yarn.GRACE, 2_000);
    yarn.start(2, gb(4));
    SimulatedYarn.App batch = yarn.app("batch").fill(gb(4));
    SimulatedYarn.App prod = yarn.app("prod").ask(1, gb(4));
    long before = System.currentTimeMillis();
    yarn.attempt();
    Set<ContainerId> warned = batch.warned();
    await("the kill", () -> {
      yarn.play(1);
      assertEquals(Collections.emptySet(), batch.warned());
      return !batch.killed().isEmpty();
    });

    assertEquals(Collections.singleton(batch.killed().get(0).getContainerId()), warned);
    assertTrue(batch.killed().get(0).getFinishTime() >= before + 2_000);
    assertRuns(prod, 1);
  }

  @Test
  void cancelTakesBackAWarningThatWasNotFetched() throws Exception {
    yarn.conf.setLong(Yarn.GRACE, 1_000);
    yarn.start(2, gb(4));
    SimulatedYarn.App batch = yarn.app("batch").fill(gb(4));
    SimulatedYarn.App prod = yarn.app("prod").ask(1, gb(4));
    yarn.attempt();
    assertEquals(1, yarn.reservations());

    prod.ask(0, gb(4));
    Thread.sleep(1_100);
    yarn.round();
    assertEquals(0, yarn.reservations());
    assertEquals(Collections.emptySet(), batch.warned());
    yarn.play(2);
    assertRuns(batch, 0, 1);
  }

  @Test
  void roomThatVictimsLeaveByThemselvesIsKeptFromOthers() throws Exception {
    yarn.conf.setLong(Yarn.GRACE, LONG);
    yarn.start(2, gb(4));
    SimulatedYarn.App batch = yarn.app("batch").fill(gb(1)).ask(9, gb(1));
    SimulatedYarn.App prod = yarn.app("prod").ask(1, gb(4));
    yarn.round();
    Set<ContainerId> warned = batch.warned();
    assertEquals(4, warned.size());
    for (ContainerId victim : warned) {
      batch.release(victim);
      yarn.heartbeat();
    }

    assertRuns(prod, 1);
    assertRuns(batch, 0, 0, 0, 0);
  }

  @Test
  void allOfAClaimStartsBetweenRoundsHoweverQuickYarnIs() throws Exception {
    SimulatedYarn.App prod = freeANodeForFourContainers();
    SimulatedYarn.App late = yarn.app("late").ask(4, gb(1));
    yarn.policy().keepHolds();
    yarn.heartbeat();
    yarn.heartbeat();
    yarn.policy().keepHolds();

    assertRuns(prod, 1, 1, 1, 1);
    assertRuns(late);
    assertEquals(0, yarn.reservations());
  }

  @Test
  void aPlugInThatHasStoppedKeepsNoRoomIdle() throws Exception {
    SimulatedYarn.App prod = freeANodeForFourContainers();
    await("YARN to use the room", () -> {
      yarn.heartbeat();
      return prod.running().size() == 4;
    });
  }

  private SimulatedYarn.App freeANodeForFourContainers() throws Exception {
    yarn.queues("root.queues=prod,batch,late", "root.batch.capacity=1", "root.late.capacity=49");
    yarn.conf.setLong(Yarn.GRACE, LONG);
    yarn.conf.setLong(Yarn.INTERVAL, LONG);
    yarn.start(2, gb(4));
    SimulatedYarn.App batch = yarn.app("batch").fill(gb(4));
    SimulatedYarn.App prod = yarn.app("prod").ask(9, gb(1));
    yarn.round();
    batch.release(batch.warned().iterator().next());
    return prod;
  }

  @Test
  void aReservationMovesToTheCheapestNode() throws Exception {
    yarn.start(3, gb(4));
    SimulatedYarn.App batch = yarn.app("batch");
    batch.run(0, gb(2), 300);
    batch.run(1, gb(2), 200);
    RMContainer cheapest = batch.run(2, gb(3), 5);
    SimulatedYarn.App prod = yarn.app("prod").ask(1, gb(4));
    yarn.heartbeat();
    assertNotNull(yarn.node(0).getReservedContainer());
    yarn.play(3);

    assertEquals(Collections.singletonList(cheapest), batch.killed());
    assertRuns(prod, 2);
    assertEquals(0, yarn.reservations());
  }

  @Test
  void aBorrowersReservationGivesWayToFreeRoomThatIsClaimed() throws Exception {
    yarn.start(3, gb(4));
    SimulatedYarn.App batch = yarn.app("batch");
    batch.run(0, gb(2), 10);
    batch.run(1, gb(4), 10);
    batch.run(2, gb(2), 10);
    batch.ask(1, gb(3));
    yarn.heartbeat();
    SimulatedYarn.App prod = yarn.app("prod").ask(2, gb(2));
    yarn.heartbeat();
    assertNotNull(yarn.node(0).getReservedContainer());
    assertRuns(prod);
    yarn.play(4);

    assertRuns(prod, 0, 2);
    assertRuns(batch, 0, 1, 2);
  }

  @Test
  void aReservationOfTheSameQueueKeepsItsTurn() throws Exception {
    yarn.queues("root.prod.capacity=100", "root.batch.capacity=0");
    yarn.start(1, gb(8));
    yarn.app("prod").run(0, gb(6), 10);
    SimulatedYarn.App large = yarn.app("prod").ask(1, gb(4));
    yarn.addNodes(4, gb(1));
    yarn.heartbeat();
    SimulatedYarn.App small = yarn.app("prod").ask(1, gb(2));
    yarn.play(3);

    assertRuns(small);
    assertEquals(1, large.attempt.getReservedContainers().size());
  }

  @Test
  void freeRoomIsLeftForYarnToGiveOut() throws Exception {
    yarn.start(4, gb(4));
    SimulatedYarn.App prod = yarn.app("prod").ask(2, gb(1));
    yarn.round();
    assertRuns(prod);
    assertEquals(0, yarn.reservations());
  }

  @Test
  void siblingsSwapRoomUnderAParentAtItsMaximum() throws Exception {
    yarn.queues("root.prod.queues=a,b", "root.prod.maximum-capacity=50", "root.prod.a.capacity=50",
        "root.prod.b.capacity=50", "root.prod.b.user-limit-factor=2");
    yarn.start(2, gb(4));
    SimulatedYarn.App b = yarn.app("b");
    b.run(0, gb(2), 20);
    RMContainer young = b.run(0, gb(2), 10);
    SimulatedYarn.App a = yarn.app("a").ask(1, gb(2));
    yarn.play(3);

    assertEquals(Collections.singletonList(young), b.killed());
    assertEquals(1, a.running().size());
  }

  @Test
  void aMasterGetsItsContainer() throws Exception {
    yarn.start(2, gb(4));
    yarn.app("batch").fill(gb(2));
    SimulatedYarn.App prod = yarn.app("prod", "alice", 0, gb(2));
    yarn.play(1);
    assertTrue(yarn.lastSnapshot().findPath("requests").path(0).path("master").asBoolean());
    await("the master's container", () -> !prod.attempt.isWaitingForAMContainer());
    assertRuns(prod, 1);
  }

  @Test
  void observeOnlyTakesEverythingBack() throws Exception {
    yarn.conf.setLong(Yarn.GRACE, LONG);
    yarn.start(2, gb(4));
    SimulatedYarn.App batch = yarn.app("batch").fill(gb(4));
    yarn.app("prod").ask(1, gb(4));
    yarn.round();
    assertEquals(1, yarn.reservations());

    yarn.conf.setBoolean(Settings.PREEMPTION + "observe_only", true);
    yarn.conf.setLong(Yarn.GRACE, 0);
    yarn.refresh();
    yarn.play(2);
    assertEquals(0, yarn.reservations());
    assertEquals(Collections.emptySet(), batch.warned());
    assertRuns(batch, 0, 1);
    assertEquals(1, yarn.get("/shadow-preemptions?cluster=" + yarn.name).path("items").size());
  }

  @Test
  void onlyObservesBesideHadoopsPolicy() throws Exception {
    String stock = ProportionalCapacityPreemptionPolicy.class.getName();
    yarn.conf.set(YarnConfiguration.RM_SCHEDULER_MONITOR_POLICIES, stock + "," + PreemptdPolicy.class.getName());
    yarn.conf.setLong(Yarn.INTERVAL, 200);
    // Hadoop's policy runs, and with this takes nothing, so that any kill would be the plug-in's.
    yarn.conf.setDouble(Settings.PREEMPTION + "natural_termination_factor", 0);
    yarn.start(2, gb(4));
    SimulatedYarn.App batch = yarn.app("batch").fill(gb(4));
    yarn.app("prod").ask(1, gb(4));
    await("the shadow's victim", () -> yarn.get("/shadow-preemptions?cluster=" + yarn.name).path("items").has(0));
    assertRuns(batch, 0, 1);
    assertEquals(1, yarn.log.count("natural_termination_factor has no equal"));
  }
}
