"""Plays a vehicle with pymavlink: it waits, flies north from 47° 8° at 10 m/s for 4 s, and lands.

Its argument is the UDP port to send to. It fails if anything is sent back.
"""
import sys
import time

from pymavlink import mavutil
from pymavlink.dialects.v20 import common

socket = mavutil.mavudp(f"127.0.0.1:{sys.argv[1]}", input=False)
vehicle, station = common.MAVLink(socket, 7, 1), common.MAVLink(socket, 255, 190)
started = time.time()
while (second := time.time() - started) < 7:
    flying = 2 <= second < 6
    station.heartbeat_send(common.MAV_TYPE_GCS, common.MAV_AUTOPILOT_INVALID, 0, 0, common.MAV_STATE_ACTIVE)
    vehicle.heartbeat_send(common.MAV_TYPE_QUADROTOR, common.MAV_AUTOPILOT_PX4, common.MAV_MODE_FLAG_SAFETY_ARMED, 0, common.MAV_STATE_ACTIVE)
    vehicle.extended_sys_state_send(0, common.MAV_LANDED_STATE_IN_AIR if flying else common.MAV_LANDED_STATE_ON_GROUND)
    vehicle.global_position_int_send(0, 470_000_000 + round(900 * min(max(second - 2, 0), 4)), 80_000_000, 500_000, 0, 0, 0, 0, 0)
    time.sleep(0.1)
    assert not socket.recv(), "the link sent the vehicle something"
