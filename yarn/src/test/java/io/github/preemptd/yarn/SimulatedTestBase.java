package io.github.preemptd.yarn;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.util.Arrays;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.util.resource.ResourceUtils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;

/** One service for a class of tests, and a new ResourceManager for each test. */
abstract class SimulatedTestBase {
  static Preemptd service;

  SimulatedYarn yarn;

  @BeforeAll
  static void startService() throws Exception {
    service = new Preemptd();
  }

  @AfterAll
  static void removeService() throws Exception {
    service.remove();
  }

  @BeforeEach
  void configureYarn() throws IOException {
    yarn = new SimulatedYarn(service);
    ResourceUtils.resetResourceTypes(yarn.conf);
  }

  @AfterEach
  void stopYarn() throws Exception {
    yarn.stop();
  }

  static Resource gb(int memory) {
    return Yarn.gb(memory);
  }

  static void assertRuns(SimulatedYarn.App app, Integer... nodes) {
    assertEquals(Arrays.asList(nodes), app.running(), "the nodes of its containers");
  }
}
