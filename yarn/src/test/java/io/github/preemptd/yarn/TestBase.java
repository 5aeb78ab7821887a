package io.github.preemptd.yarn;

import java.io.IOException;
import org.apache.hadoop.yarn.util.resource.ResourceUtils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;

/** One service for a class of tests, and a new ResourceManager for each test. */
abstract class TestBase<Y extends Yarn> {
  static Preemptd service;

  Y yarn;

  abstract Y configure(String url) throws IOException;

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
    yarn = configure(service.url);
    ResourceUtils.resetResourceTypes(yarn.conf);
  }

  @AfterEach
  void stopYarn() throws Exception {
    yarn.stop();
  }
}
