package io.github.preemptd.yarn;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.fail;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.apache.hadoop.net.NetworkTopology;
import org.apache.hadoop.yarn.api.records.ExecutionType;
import org.apache.hadoop.yarn.api.records.ExecutionTypeRequest;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.api.records.ResourceSizing;
import org.apache.hadoop.yarn.api.records.SchedulingRequest;
import org.apache.hadoop.yarn.api.resource.PlacementConstraints;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainerImpl;
import org.apache.hadoop.yarn.util.resource.DominantResourceCalculator;
import org.apache.hadoop.yarn.util.resource.ResourceUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;

/** Each thing that YARN can be told, and whom it spares or costs. */
class DescribeTest extends SimulatedTestBase {
  private static final String GPU = "yarn.io/gpu";

  private static Resource gpus(int memory, long count) {
    Resource size = gb(memory);
    size.setResourceValue(GPU, count);
    return size;
  }

  private JsonNode queue(String name) throws IOException {
    for (JsonNode queue : yarn.lastSnapshot().path("queues")) {
      if (queue.path("name").asText().equals(name)) {
        return queue;
      }
    }
    return fail("the snapshot has no " + name);
  }

  private static ResourceRequest[] onlyOn(Resource size, int count, NodeId... hosts) {
    List<ResourceRequest> requests = new ArrayList<>();
    for (String place : Arrays.asList(ResourceRequest.ANY, NetworkTopology.DEFAULT_RACK)) {
      requests.add(SimulatedYarn.request(place, count, size));
      requests.get(requests.size() - 1).setRelaxLocality(false);
    }
    for (NodeId host : hosts) {
      requests.add(SimulatedYarn.request(host.getHost(), 1, size));
    }
    return requests.toArray(new ResourceRequest[0]);
  }

  @Test
  void percentagesAreExactAndFollowARefresh() throws Exception {
    yarn.queues("root.prod.capacity=70", "root.batch.capacity=30");
    yarn.start(2, gb(5));
    yarn.app("batch").fill(gb(1));
    SimulatedYarn.App prod = yarn.app("prod").ask(10, gb(1));
    yarn.play(3);
    assertEquals(7, prod.running().size());

    yarn.queues("root.prod.capacity=90", "root.batch.capacity=10");
    yarn.refresh();
    yarn.play(3);
    assertEquals(9, prod.running().size());
  }

  @Test
  void absoluteAmounts() throws Exception {
    yarn.queues("root.prod.capacity=[memory=3072,vcores=1]", "root.batch.capacity=[memory=1024,vcores=1]",
        "root.prod.maximum-capacity=[memory=6144,vcores=2]");
    yarn.start(2, gb(4));
    yarn.app("batch").fill(gb(1));
    SimulatedYarn.App prod = yarn.app("prod").ask(8, gb(1));
    yarn.play(3);

    assertEquals(3, prod.running().size());
    assertEquals("{\"memory-mb\":6144}", queue("root.prod").path("max").toString());
  }

  @Test
  @DisabledIfSystemProperty(named = "test.hadoop", matches = "3\\.3\\..*", disabledReason = "Weights came with 3.4")
  void weights() throws Exception {
    yarn.queues("root.prod.capacity=2w", "root.batch.capacity=1w");
    yarn.start(2, gb(3));
    yarn.app("batch").fill(gb(1));
    SimulatedYarn.App prod = yarn.app("prod").ask(6, gb(1));
    yarn.play(3);
    assertEquals(4, prod.running().size());
  }

  @Test
  void gpusAreReclaimedWhereMemoryIsFree() throws Exception {
    yarn.queues("resource-calculator=" + DominantResourceCalculator.class.getName());
    yarn.conf.set(YarnConfiguration.RESOURCE_TYPES, GPU);
    ResourceUtils.resetResourceTypes(yarn.conf);
    Resource node = gpus(16, 2);
    node.setVirtualCores(16);
    yarn.start(2, node);
    SimulatedYarn.App batch = yarn.app("batch").fill(gpus(1, 1));
    batch.run(1, gb(1), 1);
    SimulatedYarn.App prod = yarn.app("prod").ask(1, gpus(1, 2));
    yarn.play(3);

    assertRuns(prod, 1);
    assertRuns(batch, 0, 0, 1);
  }

  @Test
  void disablePreemptionIsInheritedAndOverridden() throws Exception {
    yarn.queues("root.batch.queues=safe,open", "root.batch.safe.capacity=50", "root.batch.open.capacity=50",
        "root.batch.disable_preemption=true", "root.batch.open.disable_preemption=false");
    yarn.start(2, gb(4));
    SimulatedYarn.App safe = yarn.app("safe");
    safe.run(0, gb(4), 1);
    yarn.app("open").run(1, gb(4), 100);
    SimulatedYarn.App prod = yarn.app("prod").ask(1, gb(4));
    yarn.play(2);

    assertRuns(safe, 0);
    assertRuns(prod, 1);
  }

  @Test
  void mastersGoLastAndLowPrioritiesFirst() throws Exception {
    yarn.start(3, gb(4));
    SimulatedYarn.App low = yarn.app("batch", "alice", 0, null);
    ((RMContainerImpl) low.run(0, gb(4), 1)).setAMContainer(true);
    low.run(1, gb(4), 100);
    SimulatedYarn.App high = yarn.app("batch", "alice", 5, null);
    high.run(2, gb(4), 10);
    yarn.app("prod").ask(1, gb(4));
    yarn.play(2);

    assertRuns(low, 0);
    assertRuns(high, 2);
  }

  @Test
  void hardLocalityChoosesTheNodes() throws Exception {
    yarn.start(4, gb(4));
    SimulatedYarn.App batch = yarn.app("batch").fill(gb(2));
    SimulatedYarn.App prod = yarn.app("prod").ask(onlyOn(gb(2), 2, yarn.nodes.get(0), yarn.nodes.get(1)));
    yarn.play(3);

    assertRuns(prod, 0, 1);
    assertEquals(2, batch.killed().size());
  }

  @Test
  void hostsThatAreAlternativesCostOneVictim() throws Exception {
    yarn.start(4, gb(4));
    SimulatedYarn.App batch = yarn.app("batch").fill(gb(2));
    SimulatedYarn.App prod = yarn.app("prod").ask(onlyOn(gb(2), 1, yarn.nodes.get(0), yarn.nodes.get(1)));
    yarn.play(3);

    assertRuns(prod, 1);
    assertEquals(1, batch.killed().size());
  }

  @Test
  void nobodyDiesOnABlacklistedNode() throws Exception {
    yarn.start(2, gb(4));
    SimulatedYarn.App batch = yarn.app("batch").fill(gb(4));
    SimulatedYarn.App prod = yarn.app("prod").ask(1, gb(4));
    prod.allocate(Collections.emptyList(), null, Collections.emptyList(),
        Collections.singletonList(yarn.nodes.get(1).getHost()));
    yarn.play(3);

    assertRuns(prod, 0);
    assertRuns(batch, 1);
  }

  @Test
  void antiAffinityCostsOneVictimOnEachNode() throws Exception {
    yarn.conf.set(YarnConfiguration.RM_PLACEMENT_CONSTRAINTS_HANDLER, "scheduler");
    yarn.start(2, gb(4));
    SimulatedYarn.App batch = yarn.app("batch").fill(gb(1));
    SimulatedYarn.App prod = yarn.app("prod");
    SchedulingRequest apart = SchedulingRequest.newInstance(1, Priority.newInstance(1),
        ExecutionTypeRequest.newInstance(), Collections.singleton("db"), ResourceSizing.newInstance(3, gb(1)),
        PlacementConstraints.targetNotIn("node", PlacementConstraints.PlacementTargets.allocationTag("db")).build());
    prod.allocate(Collections.emptyList(), Collections.singletonList(apart), Collections.emptyList(), null);
    yarn.play(5);

    assertRuns(prod, 0, 1);
    assertEquals(2, batch.killed().size());
  }

  @Test
  void aUserGetsNoMoreThanItsLimit() throws Exception {
    yarn.queues("root.prod.user-limit-factor=0.5");
    yarn.start(2, gb(4));
    SimulatedYarn.App batch = yarn.app("batch").fill(gb(1));
    SimulatedYarn.App prod = yarn.app("prod").ask(4, gb(1));
    yarn.play(3);

    assertEquals(2, prod.running().size());
    assertEquals(2, batch.killed().size());
    assertEquals(Collections.singletonList("over_cap"), yarn.unserved());
  }

  @Test
  void nobodyDiesForAMasterPastTheLimitOnMasters() throws Exception {
    yarn.queues("root.prod.maximum-am-resource-percent=0.1");
    yarn.start(2, gb(4));
    SimulatedYarn.App batch = yarn.app("batch").fill(gb(1));
    SimulatedYarn.App first = yarn.app("prod", "alice", 0, gb(1));
    SimulatedYarn.App second = yarn.app("prod", "bob", 0, gb(1));
    yarn.play(3);

    assertEquals(1, first.running().size());
    assertRuns(second);
    assertEquals(1, batch.killed().size());
    assertEquals(Collections.singletonList("over_cap"), yarn.unserved());
  }

  /** Node 1 gets the label, and each queue half of it. */
  private void startWithLabel(boolean exclusive) throws Exception {
    yarn.start(2, gb(4));
    yarn.label(1, "ssd", exclusive);
    yarn.queues("root.accessible-node-labels.ssd.capacity=100", "root.prod.accessible-node-labels.ssd.capacity=50",
        "root.batch.accessible-node-labels.ssd.capacity=50");
    yarn.refresh();
  }

  private SimulatedYarn.App askForLabel(int count, Resource size) throws Exception {
    ResourceRequest request = SimulatedYarn.request(ResourceRequest.ANY, count, size);
    request.setNodeLabelExpression("ssd");
    return yarn.app("prod").ask(request);
  }

  @Test
  void aLabelIsReclaimedOnItsOwn() throws Exception {
    startWithLabel(true);
    SimulatedYarn.App batch = yarn.app("batch");
    batch.run(0, gb(4), 1);
    batch.fill(gb(1));
    SimulatedYarn.App prod = askForLabel(4, gb(1));
    yarn.play(3);

    assertRuns(prod, 1, 1);
    assertRuns(batch, 0, 1, 1);
  }

  @Test
  void workThatBorrowsALabelGoesFirstAndIsWarned() throws Exception {
    yarn.conf.setLong(Yarn.GRACE, 600_000);
    startWithLabel(false);
    SimulatedYarn.App batch = yarn.app("batch");
    batch.run(1, gb(3), 1);
    RMContainer borrower = batch.run(1, gb(1), 36_000, "", ExecutionType.GUARANTEED);
    SimulatedYarn.App prod = askForLabel(1, gb(1));
    yarn.play(2);

    assertEquals(Collections.singleton(borrower.getContainerId()), batch.warned());
    assertRuns(batch, 1, 1);
    batch.release(borrower.getContainerId());
    yarn.heartbeat();
    assertRuns(prod, 1);
  }

  @Test
  void opportunisticContainersThatWaitOnAFullNodeAreLeftAlone() throws Exception {
    yarn.start(1, gb(4));
    SimulatedYarn.App batch = yarn.app("batch");
    batch.run(0, gb(3), 100);
    batch.run(0, gb(1), 20, "", ExecutionType.OPPORTUNISTIC);
    batch.run(0, gb(1), 10, "", ExecutionType.OPPORTUNISTIC);
    yarn.play(2);

    assertRuns(batch, 0, 0, 0);
    JsonNode snapshot = yarn.lastSnapshot();
    assertEquals(2, Collections.frequency(snapshot.findValuesAsText("executionType"), "opportunistic"));
    assertEquals(1, Collections.frequency(snapshot.findValuesAsText("state"), "queued"));
  }

  @Test
  void aUsersOddNameDoesNotSpoilTheSnapshot() throws Exception {
    yarn.start(2, gb(4));
    yarn.app("batch").fill(gb(4));
    String name = "\"\u00e9" + String.join("", Collections.nCopies(600, "x"));
    SimulatedYarn.App prod = yarn.app("prod", name, 0, null).ask(1, gb(4));
    yarn.play(1);
    assertRuns(prod, 1);
  }

  @Test
  void aHigherQueueTakesFromWithinAGuaranteeOnlyWhereThatIsOn() throws Exception {
    yarn.queues("root.ordering-policy=priority-utilization", "root.prod.priority=1");
    yarn.start(2, gb(4));
    SimulatedYarn.App batch = yarn.app("batch");
    batch.run(0, gb(2), 20);
    batch.run(1, gb(2), 10);
    SimulatedYarn.App prod = yarn.app("prod").ask(1, gb(4));
    yarn.play(2);
    assertRuns(batch, 0, 1);

    yarn.conf.setBoolean(Settings.PRIORITY + "enabled", true);
    yarn.refresh();
    yarn.play(1);
    assertRuns(prod, 1);
    batch.ask(1, gb(2));
    yarn.play(3);
    assertRuns(prod, 1);
    assertRuns(batch, 0, 0);
  }

  @Test
  void balancingEvensOutWhatIsBorrowed() throws Exception {
    yarn.queues("root.queues=prod,batch,idle", "root.prod.capacity=25", "root.batch.capacity=25",
        "root.idle.capacity=50", "root.prod.user-limit-factor=100");
    yarn.conf.setBoolean(Settings.BALANCE + "enabled", true);
    yarn.conf.setLong(Settings.BALANCE + "max-wait-before-kill", 0);
    yarn.start(2, gb(4));
    yarn.app("batch").fill(gb(1));
    SimulatedYarn.App prod = yarn.app("prod").ask(8, gb(1));
    yarn.play(5);
    assertEquals(4, prod.running().size());
  }

  @Test
  void intraQueuePreemptionKeepsToUserLimitsAndToTheQueuesSwitch() throws Exception {
    yarn.queues("root.prod.capacity=0", "root.batch.capacity=100");
    yarn.conf.setBoolean(Settings.INTRA_QUEUE + "enabled", true);
    yarn.start(2, gb(4));
    SimulatedYarn.App alice = yarn.app("batch").fill(gb(1));
    SimulatedYarn.App bob = yarn.app("batch", "bob", 0, null).ask(8, gb(1));
    yarn.play(2);
    assertRuns(bob);

    yarn.queues("root.batch.minimum-user-limit-percent=50",
        "root.batch.intra-queue-preemption.disable_preemption=true");
    yarn.refresh();
    yarn.play(2);
    assertRuns(bob);

    yarn.queues("root.batch.intra-queue-preemption.disable_preemption=false");
    yarn.refresh();
    yarn.play(4);
    assertEquals(4, bob.running().size());
    assertEquals(4, alice.killed().size());
  }
}
