package io.github.preemptd.yarn;

import static org.junit.jupiter.api.Assertions.fail;

import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;

/** Waits for a condition, for long enough that a loaded machine passes. */
final class Await {
  private Await() {
  }

  static void await(String what, Callable<Boolean> condition) throws Exception {
    long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(Long.getLong("patience.minutes", 3));
    while (!condition.call()) {
      if (System.nanoTime() - deadline > 0) {
        fail("Gave up waiting for " + what + ". See target/hadoop.log.");
      }
      Thread.sleep(50);
    }
  }
}
