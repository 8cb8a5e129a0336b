"""Someone else's robot: a small differential drive in Gazebo, on 2 cm tape, with its own topics.

python tape_robot.py TRACK_FILE FOLDER NAMESPACE
"""

import os
import signal
import sys
from pathlib import Path

import numpy as np
import rclpy
from geometry_msgs.msg import TwistStamped
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image

from f1_follow_line.settings import Settings
from f1_follow_line.sim.gazebo.server import import_gazebo
from f1_follow_line.sim.gazebo.world import write_world
from f1_follow_line.track.library import load_track

CAMERA = {"camera_height_m": 0.12, "camera_pitch_rad": 0.6, "camera_fov_rad": 1.4}
WHEEL = """
  <link name="{name}"><pose>0 {y} 0.03 0 0 0</pose>
    <inertial><mass>0.05</mass>
      <inertia><ixx>3e-5</ixx><iyy>3e-5</iyy><izz>3e-5</izz></inertia></inertial>
    <collision name="tyre"><geometry><sphere><radius>0.03</radius></sphere></geometry></collision>
  </link>
  <joint name="{name}_axle" type="revolute">
    <parent>body</parent><child>{name}</child><axis><xyz>0 1 0</xyz></axis>
  </joint>"""
ROBOT = """
<model name="robot"><pose>{x} {y} 0 0 0 {heading}</pose>
  <link name="body">
    <inertial><pose>-0.03 0 0.02 0 0 0</pose><mass>0.6</mass>
      <inertia><ixx>0.001</ixx><iyy>0.001</iyy><izz>0.001</izz></inertia></inertial>
    <collision name="caster"><pose>-0.08 0 0.01 0 0 0</pose>
      <geometry><sphere><radius>0.01</radius></sphere></geometry>
      <surface><friction><ode><mu>0</mu><mu2>0</mu2></ode></friction></surface>
    </collision>
    <sensor name="camera" type="camera"><pose>0 0 {camera_height_m} 0 {camera_pitch_rad} 0</pose>
      <topic>camera</topic><update_rate>20</update_rate>
      <camera><horizontal_fov>{camera_fov_rad}</horizontal_fov>
        <image><width>200</width><height>150</height><anti_aliasing>0</anti_aliasing></image>
        <clip><near>0.01</near><far>10</far></clip></camera>
    </sensor>
  </link>{wheels}
  <plugin filename="gz-sim-diff-drive-system" name="gz::sim::systems::DiffDrive">
    <left_joint>left_axle</left_joint><right_joint>right_axle</right_joint>
    <wheel_separation>0.12</wheel_separation><wheel_radius>0.03</wheel_radius>
    <topic>cmd_vel</topic><odom_topic>wheel_odometry</odom_topic>
  </plugin>
  <plugin filename="gz-sim-odometry-publisher-system" name="gz::sim::systems::OdometryPublisher">
    <odom_topic>true_pose</odom_topic><odom_publish_frequency>30</odom_publish_frequency>
  </plugin>
</model>"""


def stamped(message, source):
    stamp = source.header.stamp
    message.header.stamp.sec, message.header.stamp.nanosec = stamp.sec, stamp.nsec
    return message


def bridge(node, gz):
    """Join Gazebo's topics to ROS, in forms that our own simulator does not use."""
    package = gz.image.__package__
    gz_odometry = __import__(f"{package}.odometry_pb2", fromlist=["_"]).Odometry
    gz_twist = __import__(f"{package}.twist_pb2", fromlist=["_"]).Twist
    images = node.create_publisher(Image, "front/image", qos_profile_sensor_data)
    poses = node.create_publisher(Odometry, "base/odom", qos_profile_sensor_data)
    transport = gz.transport.Node()
    wheels = transport.advertise("/cmd_vel", gz_twist)

    def on_frame(frame):
        height, width = frame.height, frame.width
        image = Image(height=height, width=width, encoding="bgr8", step=3 * width)
        image.data.frombytes(np.frombuffer(frame.data, np.uint8).reshape(-1, 3)[:, ::-1].tobytes())
        images.publish(stamped(image, frame))

    def on_pose(true):
        odometry = Odometry()
        pose, q = odometry.pose.pose, true.pose.orientation
        pose.position.x, pose.position.y = true.pose.position.x, true.pose.position.y
        pose.orientation.z, pose.orientation.w = q.z, q.w
        odometry.twist.twist.linear.x = true.twist.linear.x
        poses.publish(stamped(odometry, true))

    def on_command(command):
        twist = gz_twist()
        twist.linear.x, twist.angular.z = command.twist.linear.x, command.twist.angular.z
        wheels.publish(twist)

    transport.subscribe(gz.image.Image, "/camera", on_frame)
    transport.subscribe(gz_odometry, "/true_pose", on_pose)
    node.create_subscription(TwistStamped, "base/cmd_vel", on_command, 1)
    return transport


def main(track_file, folder, namespace):
    os.environ.update(GZ_PARTITION=namespace.strip("/"), GZ_IP="127.0.0.1", DISPLAY="")
    track = load_track(track_file, 0.1)
    x, y, heading = track.pose_at(0.3)
    wheels = WHEEL.format(name="left", y=0.06) + WHEEL.format(name="right", y=-0.06)
    robot = ROBOT.format(x=x, y=y, heading=heading, wheels=wheels, **CAMERA)
    settings = Settings(line_width_m=0.02, road_width_m=0.6)
    world = write_world(Path(folder), [track], settings, stand_alone=True)
    scenery = world.read_text().rpartition("<model ")[0]  # the car comes last
    world.write_text(f"{scenery}{robot}</world></sdf>")

    rclpy.init(args=[])
    node, gz = rclpy.create_node("robot", namespace=namespace), import_gazebo()
    _transport = bridge(node, gz)
    fixture = gz.sim.TestFixture(str(world))
    fixture.finalize()
    fixture.server().run(False, 0, False)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # Gazebo took it over
    rclpy.spin(node)


if __name__ == "__main__":
    main(*sys.argv[1:])
