package io.github.preemptd.yarn;

import static io.github.preemptd.yarn.Await.await;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** The plug-in on its timer, with real NodeManagers and masters that heartbeat. */
class ClusterTest extends TestBase<RealYarn> {
  @Override
  RealYarn configure(String url) throws IOException {
    return new RealYarn(url);
  }

  private Master fillWithBatch() throws Exception {
    yarn.start(2);
    return yarn.master("batch").ask(4, Yarn.gb(2)).awaitRunning(4);
  }

  private void awaitRounds(int rounds) throws Exception {
    for (int i = 0; i < rounds; i++) {
      JsonNode last = yarn.lastDecision().path("id");
      await("a round", () -> !yarn.lastDecision().path("id").equals(last));
    }
  }

  private List<String> preemptions() throws IOException {
    return yarn.get("/preemptions?cluster=" + yarn.name).findValuesAsText("state");
  }

  @Test
  void aQueueGetsItsGuaranteeBack() throws Exception {
    Master batch = fillWithBatch();
    Master prod = yarn.master("prod").ask(6, Yarn.gb(1)).awaitRunning(4);
    batch.awaitRunning(2);
    awaitRounds(8);

    assertEquals(2, batch.preempted.size());
    assertTrue(batch.warned.containsAll(batch.preempted));
    await("the victims' processes to end", () -> batch.preempted.stream().noneMatch(yarn::isRunning));
    assertEquals(4, prod.running.size());
    assertEquals(2, Collections.frequency(preemptions(), "killed"));
  }

  @Test
  void aLargeContainerStartsOnAFragmentedCluster() throws Exception {
    yarn.start(2);
    Master batch = yarn.master("batch").ask(8, Yarn.gb(1)).awaitRunning(8);
    for (List<Container> onNode
        : batch.running.stream().collect(Collectors.groupingBy(Container::getNodeId)).values()) {
      batch.release(onNode.get(0));
    }
    await("a gap on each node", () -> yarn.scheduler().getRootQueue().getUsedResources().getMemorySize() == 6 * 1024);
    Map<ContainerId, NodeId> nodes =
        batch.running.stream().collect(Collectors.toMap(Container::getId, Container::getNodeId));
    Master prod = yarn.master("prod").ask(1, Yarn.gb(3)).awaitRunning(1);
    await("the news of two kills", () -> batch.preempted.size() >= 2);
    awaitRounds(4);

    assertEquals(Collections.nCopies(2, prod.running.get(0).getNodeId()),
        batch.preempted.stream().map(nodes::get).collect(Collectors.toList()));
  }

  @Test
  void aWarningIsWithdrawn() throws Exception {
    yarn.conf.setLong(Yarn.GRACE, 600_000);
    Master batch = fillWithBatch();
    Master prod = yarn.master("prod").ask(1, Yarn.gb(2));
    await("the warning and the reservation", () -> !batch.warned.isEmpty() && yarn.reservations() == 1);
    prod.withdraw();
    await("the cancel", () -> preemptions().contains("cancelled") && yarn.reservations() == 0);

    batch.awaitRunning(4);
    assertEquals(1, batch.warned.size());
    assertEquals(Collections.emptyList(), batch.preempted);
  }

  @Test
  void nobodyDiesForAUserAtTheLimit() throws Exception {
    yarn.queues("root.prod.user-limit-factor=0.5");
    yarn.start(2);
    Master prod = yarn.master("prod").ask(1, Yarn.gb(2)).awaitRunning(1);
    Master batch = yarn.master("batch").ask(3, Yarn.gb(2)).awaitRunning(3);
    prod.ask(1, Yarn.gb(2));
    await("the refusal", () -> yarn.unserved().contains("over_cap"));
    awaitRounds(6);
    assertEquals(Collections.emptyList(), batch.warned);

    yarn.queues("root.prod.user-limit-factor=1");
    yarn.refresh();
    prod.awaitRunning(2);
  }

  @Test
  void anOutageKillsNothingAndStopsNoScheduling() throws Exception {
    yarn.conf.setLong(Yarn.GRACE, 8_000);
    Master batch = fillWithBatch();
    Master prod = yarn.master("prod").ask(2, Yarn.gb(2));
    await("the warnings", () -> batch.warned.size() == 2);
    service.stop();
    try {
      // They last for longer than the grace.
      await("the holds to lapse", () -> yarn.reservations() == 0 && yarn.log.count("No decision") > 0);
      assertEquals(Collections.emptyList(), batch.preempted);
      batch.release(batch.running.stream().filter(each -> !batch.warned.contains(each.getId())).findAny().get());
      prod.awaitRunning(1);
    } finally {
      service.start();
    }

    prod.awaitRunning(2);
    batch.awaitRunning(2);
    assertEquals(1, batch.preempted.size());
  }

  @Test
  void aRestartRaisesTheEpochAndWarnsAgain() throws Exception {
    configureRecovery();
    Master batch = fillWithBatch();
    assertTheNextLeaderWarnsAgain(batch, () -> yarn.manager.stop(), () -> yarn.start(new Yarn.Manager()));
  }

  @Test
  void aFailoverRaisesTheEpochAndWarnsAgain() throws Exception {
    configureRecovery();
    yarn.configureFailover();
    Master batch = fillWithBatch();
    assertTheNextLeaderWarnsAgain(batch, yarn::goToStandby, yarn::activateTheOther);
  }

  private void configureRecovery() {
    yarn.conf.setBoolean(YarnConfiguration.RECOVERY_ENABLED, true);
    yarn.conf.set(YarnConfiguration.FS_RM_STATE_STORE_URI, yarn.folder.resolve("state").toUri().toString());
    yarn.conf.setLong(YarnConfiguration.RM_WORK_PRESERVING_RECOVERY_SCHEDULING_WAIT_MS, 4_000);
    yarn.conf.setLong(Yarn.GRACE, 8_000);
  }

  private void assertTheNextLeaderWarnsAgain(Master batch, Executable stepDown, Executable takeOver) throws Exception {
    awaitRounds(2);
    Master prod = yarn.master("prod").ask(1, Yarn.gb(2));
    await("the warning", () -> !batch.warned.isEmpty());
    assertDoesNotThrow(stepDown);
    JsonNode before = yarn.lastSnapshot();
    assertTrue(before.path("applied").asLong() > 0);

    assertDoesNotThrow(takeOver);
    prod.awaitRunning(1);
    batch.awaitRunning(3);
    JsonNode after = yarn.lastSnapshot();
    assertTrue(after.path("epoch").asLong() > before.path("epoch").asLong());
    assertEquals(1, batch.preempted.size());
    assertTrue(batch.warned.lastIndexOf(batch.preempted.get(0)) > 0, "the new ResourceManager warned the victim");
    // The epoch is the time of its first round.
    assertTrue(prod.lastStart >= after.path("epoch").asLong() + 8_000, "the victim had a new grace");
  }
}
