package io.github.preemptd.yarn;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.util.Arrays;
import org.apache.hadoop.yarn.api.records.Resource;

/** For tests that play the nodes and masters themselves. */
abstract class SimulatedTestBase extends TestBase<SimulatedYarn> {
  @Override
  SimulatedYarn configure(String url) throws IOException {
    return new SimulatedYarn(url);
  }

  static Resource gb(int memory) {
    return Yarn.gb(memory);
  }

  static void assertRuns(SimulatedYarn.App app, Integer... nodes) {
    assertEquals(Arrays.asList(nodes), app.running(), "the nodes of its containers");
  }
}
