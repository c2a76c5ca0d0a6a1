// The Spark side of "crowdpick execute". Each step reads task.json and leaves outcome.json.
package crowdpick

import java.io.{BufferedOutputStream, FileDescriptor, FileOutputStream, IOException, OutputStream}
import java.nio.charset.StandardCharsets.UTF_8
import java.nio.file.{Files, Paths}

import com.fasterxml.jackson.databind.{JsonNode, ObjectMapper}
import org.apache.spark.sql.functions.{col, to_json}
import org.apache.spark.sql.types._
import org.apache.spark.sql.{AnalysisException, Dataset, Encoders, SparkSession}

object Runner {
  private val json = new ObjectMapper()
  private val ValuesPerPartition = 50000
  private val Passing = "ConnectException|SocketTimeoutException|NoRouteToHostException|FetchFailedException|ExecutorLostFailure".r
  private var views = List.empty[String]

  // A job that is killed outright cannot stop its Spark, which notices when nobody reads its output.
  private val watchdog = new Thread(() => {
    val out = new FileOutputStream(FileDescriptor.out)
    try while (true) { Thread.sleep(5000); out.write('\n') }
    catch { case _: IOException => System.exit(1) }
  })
  watchdog.setDaemon(true)
  watchdog.start()

  def prepare(spark: SparkSession): Unit = step { task =>
    views.foreach(spark.catalog.dropTempView)
    views = Nil
    spark.conf.set("spark.sql.variable.substitute", "false")
    spark.conf.set("spark.sql.session.timeZone", task.get("timezone").asText)
    task.get("lists").forEach { list =>
      // Only the driver can see the file, so the values travel with the tasks.
      val values = Vector.newBuilder[String]
      val lines = Files.lines(Paths.get(list.get("file").asText), UTF_8)
      try lines.forEach(line => values += json.readTree(line).asText) finally lines.close()
      val all = values.result()
      val spread = spark.sparkContext.parallelize(all, all.size / ValuesPerPartition + 1)
      register(list.get("view").asText, spark.createDataset(spread)(Encoders.STRING).toDF("value"))
    }
  }

  def code(spark: SparkSession)(value: => Dataset[_]): Unit = step { task =>
    val rows = value
    // Code that samples must give both queries the same rows.
    register(task.get("codeView").asText, if (task.get("queries").size > 1) rows.persist() else rows)
  }

  def write(spark: SparkSession): Unit = step { task =>
    task.get("queries").forEach { query =>
      val records = spelled(spark.sql(query.get("sql").asText)).toLocalIterator()
      val out = new BufferedOutputStream(new FileOutputStream(query.get("file").asText), 1 << 18)
      try records.forEachRemaining { record =>
        for (i <- 0 until record.length) {
          if (i > 0) out.write(',')
          writeField(out, bytes(record.get(i)), record.length == 1)
        }
        out.write('\n')
      } finally out.close()
    }
  }

  private def register(view: String, rows: Dataset[_]): Unit = {
    rows.createOrReplaceTempView(view)
    views ::= view
  }

  // Columns are taken by position, since their names may repeat or hold dots.
  private def spelled(result: Dataset[_]) = {
    val numbered = result.toDF(result.columns.indices.map("c" + _): _*)
    numbered.select(numbered.schema.fields.toList.map { field =>
      field.dataType match {
        case DoubleType | FloatType | BinaryType | _: DecimalType => col(field.name)
        case _: ArrayType | _: MapType | _: StructType => to_json(col(field.name))
        case _ => col(field.name).cast(StringType)
      }
    }: _*)
  }

  private def bytes(value: Any): Array[Byte] = value match {
    case null => Array.emptyByteArray
    case raw: Array[Byte] => raw
    case exact: java.math.BigDecimal => exact.toPlainString.getBytes(UTF_8)
    case real: java.lang.Number if java.lang.Double.isFinite(real.doubleValue) =>
      bytes(new java.math.BigDecimal(real.toString).stripTrailingZeros)
    case other => other.toString.getBytes(UTF_8)
  }

  // A lone empty field is quoted, or its record would be a blank line.
  private def writeField(out: OutputStream, field: Array[Byte], alone: Boolean): Unit =
    if (alone && field.isEmpty || field.exists(b => b == ',' || b == '"' || b == '\n' || b == '\r')) {
      out.write('"')
      field.foreach { b => if (b == '"') out.write(b); out.write(b) }
      out.write('"')
    } else out.write(field)

  private def step(work: JsonNode => Unit): Unit = {
    val outcome = json.createObjectNode()
    try work(json.readTree(Paths.get("task.json").toFile))
    catch {
      case thrown: Throwable =>
        val causes = Iterator.iterate(thrown)(_.getCause).takeWhile(_ != null).take(20).toList
        val cause = describe(causes.find(_.isInstanceOf[AnalysisException]).getOrElse(causes.last))
        outcome.put("error", cause)
        outcome.put("passing", !thrown.isInstanceOf[AnalysisException] && Passing.findFirstIn(cause).isDefined)
    }
    json.writeValue(Paths.get("outcome.json").toFile, outcome)
  }

  // Spark appends the plan, the statement or a stack to its messages.
  private def describe(cause: Throwable): String = {
    val message = cause match {
      case analysis: AnalysisException => analysis.getSimpleMessage
      case _ => Option(cause.getMessage).getOrElse("")
    }
    cause.getClass.getSimpleName + ": " + message.split("\n(==|\tat |Driver stacktrace)", 2)(0).trim
  }
}
