package io.github.preemptd.yarn;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.log4j.AppenderSkeleton;
import org.apache.log4j.Level;
import org.apache.log4j.LogManager;
import org.apache.log4j.spi.LoggingEvent;

/** Collects what the plug-in logs, and what is thrown out of it. */
final class Log extends AppenderSkeleton {
  /** What the thread of asynchronous scheduling logs whenever the ResourceManager stops. */
  private static final String STOPPED = new InterruptedException().toString();

  private final List<String> lines = new CopyOnWriteArrayList<>();
  private final List<String> faults = new CopyOnWriteArrayList<>();

  Log() {
    LogManager.getRootLogger().addAppender(this);
  }

  @Override
  protected void append(LoggingEvent event) {
    if (event.getLoggerName().startsWith(PreemptdPolicy.class.getName())) {
      lines.add(event.getRenderedMessage());
    } else if (event.getLevel().isGreaterOrEqual(Level.ERROR) && !STOPPED.equals(event.getRenderedMessage())
        && event.getLoggerName().matches(".*resourcemanager\\.(monitor|scheduler|rmcontainer).*")) {
      faults.add(event.getRenderedMessage() + Arrays.toString(event.getThrowableStrRep()));
    }
  }

  long count(String text) {
    return lines.stream().filter(line -> line.contains(text)).count();
  }

  /** The errors of the scheduler and of its monitor. */
  List<String> faults() {
    return faults;
  }

  @Override
  public String toString() {
    return String.join("\n", lines);
  }

  @Override
  public void close() {
    LogManager.getRootLogger().removeAppender(this);
  }

  @Override
  public boolean requiresLayout() {
    return false;
  }
}
