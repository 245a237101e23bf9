"""Writes headwind.tlog with pymavlink: five flights an hour apart, each 400 m north from 47, 8 at 8 m/s and 500 m above the sea."""
import struct

from pymavlink.dialects.v20 import common

START_S = 1_780_000_000


class Log:
    def __init__(self, file):
        self.file, self.second = file, 0

    def write(self, frame):
        self.file.write(struct.pack(">Q", (START_S + self.second) * 1_000_000) + frame)


with open("headwind.tlog", "wb") as file:
    log = Log(file)
    vehicle = common.MAVLink(log, 1, 1)
    for hour in range(5):
        for second in range(0, 54, 2):
            log.second = 3600 * hour + second
            state = common.MAV_STATE_ACTIVE if second <= 50 else common.MAV_STATE_STANDBY
            vehicle.heartbeat_send(common.MAV_TYPE_QUADROTOR, common.MAV_AUTOPILOT_ARDUPILOTMEGA, 128, 0, state)
            vehicle.global_position_int_send(0, 470_000_000 + 720 * second, 80_000_000, 500_000, 0, 0, 0, 0, 0)
